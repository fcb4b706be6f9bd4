import '../chat/chat.css';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { Segments } from '../../ui/segments';
import { Composer } from '../composer/composer';
import { takeFiles } from '../composer/drafts';
import { Speaker } from '../files/linked';
import { Transcript } from '../transcript/transcript';
import { ChangesPanel } from './changes-panel';

const LABELS = { changes: 'Changes', transcript: 'Transcript' };
type PanelTab = keyof typeof LABELS;

/** What the side panel has for an agent. A shell in the user's own checkout has nothing. */
export function usePanelTabs(agent: Agent | undefined): PanelTab[] {
  return useHost(
    useShallow(({ providers, workspaces }) => {
      const hasTranscript = !agent?.mirror && providers.find(({ id }) => id === agent?.provider)?.can.transcript;
      const isInGit = agent?.git || workspaces.find(({ id }) => id === agent?.workspaceId)?.branch;
      const has = {
        changes: agent?.git?.worktree || (hasTranscript && isInGit),
        transcript: hasTranscript && agent?.view === 'terminal',
      };
      return (['changes', 'transcript'] as const).filter((tab) => has[tab]);
    }),
  );
}

export function SidePanel({ agent, tabs }: { agent: Agent; tabs: PanelTab[] }): ReactNode {
  const [query, setQuery] = useState('');
  const tab = useLayout(({ panelTab }) => (tabs.includes(panelTab) ? panelTab : (tabs[0] ?? panelTab)));
  return (
    <aside
      className="transcript"
      aria-label={`${LABELS[tab]} of ${agent.name}`}
      {...(tab === 'transcript' && takeFiles(agent.id))}
    >
      <header className="row">
        {tabs.length > 1 ? (
          <Segments
            label="Side panel"
            value={tab}
            choices={tabs.map((each) => [each, LABELS[each]])}
            onChange={(panelTab) => useLayout.setState({ panelTab })}
          />
        ) : (
          <h2>{LABELS[tab]}</h2>
        )}
        {tab === 'transcript' && (
          <input
            type="search"
            aria-label="Search the transcript"
            placeholder="Search"
            value={query}
            onChange={({ target }) => setQuery(target.value)}
          />
        )}
      </header>
      {tab === 'changes' ? (
        <ChangesPanel agent={agent} />
      ) : (
        <Speaker value={agent.id}>
          <Transcript agentId={agent.id} query={query} />
          <Composer agent={agent} />
        </Speaker>
      )}
    </aside>
  );
}
