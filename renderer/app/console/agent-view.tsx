import '../tabs.css';
import { ChevronLeft } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { evidenceOf } from '../../../shared/format/verdict-wording';
import { AgentBanners } from '../../features/agent-tab/banners';
import { ChatPane } from '../../features/chat/chat-pane';
import { TerminalPane } from '../../features/terminal/terminal-pane';
import { EvidenceList } from '../../features/verdicts/evidence-list';
import { VerdictBadge } from '../../features/verdicts/verdict-badge';
import { agentMenu } from '../../shell/actions';
import { agentTab } from '../../shell/layout';
import { useAgent } from '../../shell/store';
import { controlsOf } from '../../shell/tab-controls';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { StatusMark } from '../../ui/status-mark';

/** Keys that a phone's keyboard does not have. */
const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl+C': '\x03', '↑': '\x1b[A', '↓': '\x1b[B', Enter: '\r' };

export function AgentView({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const [chosen, choose] = useState<'transcript' | 'terminal'>('transcript');
  if (!agent) return null;
  const { id, name, view, mode, verdict } = agent;
  const hasBoth = view === 'terminal' && mode !== undefined;
  const isTerminal = hasBoth ? chosen === 'terminal' : view === 'terminal';
  // On a phone, focusing a field opens the keyboard, which covers the transcript.
  const isFocused = matchMedia('(hover: hover)').matches;
  return (
    <section className="pane" aria-label={`Pane of ${name}`}>
      <header className="row">
        <IconButton icon={ChevronLeft} label="Back to the roster" onClick={() => history.back()} />
        <StatusMark agent={agent} />
        <h1 className="grow truncate">{agent.title}</h1>
        {hasBoth && (
          <Segments
            label={`View of ${name}`}
            value={chosen}
            choices={[
              ['transcript', 'Transcript'],
              ['terminal', 'Terminal'],
            ]}
            onChange={(wanted) => choose(wanted)}
          />
        )}
        <MenuButton label={`Actions for the tab of ${name}`} items={() => agentMenu(agent)} />
      </header>
      {agent.login && <p className="login dim small truncate">{agent.login}</p>}
      {verdict && agent.git && (
        <details className="verdict small">
          <summary>
            <VerdictBadge state={verdict.state} /> {verdict.summary}
          </summary>
          <EvidenceList lines={evidenceOf(verdict)} />
        </details>
      )}
      <AgentBanners agent={agent} />
      <div className="pane-body">
        {isTerminal ? (
          <TerminalPane agent={agent} isFocused={isFocused} />
        ) : (
          <ChatPane agent={agent} isFocused={isFocused} />
        )}
      </div>
      {isTerminal && (
        <div className="keys row" data-repeats>
          {Object.entries(KEYS).map(([label, keys]) => (
            <button
              key={label}
              type="button"
              className="button grow"
              onPointerDown={(event) => event.preventDefault()}
              onClick={() => controlsOf(agentTab(id))?.type?.(keys)}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
