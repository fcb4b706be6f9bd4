import '../tabs.css';
import { ChevronLeft } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { AgentBanners } from '../../features/agent-tab/agent-bar';
import { ChatPane } from '../../features/chat/chat-pane';
import { TerminalPane } from '../../features/terminal/terminal-pane';
import { AGENT_ACTIONS, menuItems } from '../../shell/actions';
import { panesOnScreen } from '../../shell/tab-controls';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { StatusMark } from '../../ui/status-mark';

/** What a phone's keyboard lacks. */
const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl+C': '\x03', '↑': '\x1b[A', '↓': '\x1b[B', Enter: '\r' };

export function AgentView({ agent }: { agent: Agent }): ReactNode {
  const { id, name, view, mode } = agent;
  const [chosen, choose] = useState<'transcript' | 'terminal'>('transcript');
  const hasBoth = view === 'terminal' && mode !== undefined;
  const isTerminal = hasBoth ? chosen === 'terminal' : view === 'terminal';
  // On a phone, focus would bring the keyboard up over what there is to read.
  const isFocused = matchMedia('(hover: hover)').matches;
  return (
    <section className="pane" aria-label={`Pane of ${name}`}>
      <header className="row">
        <IconButton icon={ChevronLeft} label="Back to the roster" onClick={() => history.back()} />
        <StatusMark agent={agent} />
        <h1 className="grow cut">{name}</h1>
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
        <MenuButton label={`Actions for the tab of ${name}`} items={menuItems(AGENT_ACTIONS, agent)} />
      </header>
      {agent.login && <p className="login dim small cut">{agent.login}</p>}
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
              onClick={() => panesOnScreen.get(id)?.type?.(keys)}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
