import '../chat/chat.css';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { useAgent, useHost } from '../../shell/store';
import { focusPane, useLayout } from '../../shell/tabs';
import { Segments } from '../../ui/segments';
import { Composer } from '../composer/composer';
import { attachDroppedFiles } from '../composer/drafts';
import { LinkAgent } from '../files/linked';
import { TranscriptSearchField, useTranscriptSearch } from '../transcript/search';
import { Transcript } from '../transcript/transcript';
import { EvidencePanel } from '../verdicts/evidence-panel';
import { ChangesPanel } from './changes-panel';

const LABELS = { evidence: 'Evidence', changes: 'Changes', transcript: 'Transcript' };
type PanelTab = keyof typeof LABELS;

/** The tabs of the side panel for an agent. A shell in the user's own checkout has none. */
export function usePanelTabs(agentId: string | undefined): PanelTab[] {
  return useHost(
    useShallow(({ agents, providers, workspaces }) => {
      const agent = agents.get(agentId ?? '');
      const hasTranscript = !agent?.mirror && providers.find(({ id }) => id === agent?.provider)?.can.transcript;
      const isInGit = agent?.git || workspaces.find(({ id }) => id === agent?.workspaceId)?.branch;
      const has = {
        evidence: isInGit && (hasTranscript || agent?.verdict),
        changes: agent?.git?.worktree || (hasTranscript && isInGit),
        transcript: hasTranscript && agent?.view === 'terminal',
      };
      return (['evidence', 'changes', 'transcript'] as const).filter((tab) => has[tab]);
    }),
  );
}

export function SidePanel({ agentId, tabs }: { agentId: string; tabs: PanelTab[] }): ReactNode {
  const agent = useAgent(agentId);
  const [search] = useTranscriptSearch(agentId);
  const tab = useLayout(({ panelTab }) =>
    tabs.includes(panelTab) ? panelTab : (tabs.find((each) => each !== 'evidence') ?? panelTab),
  );
  if (!agent) return null;
  return (
    <aside
      className="transcript"
      aria-label={`${LABELS[tab]} of ${agent.name}`}
      {...(tab === 'transcript' && attachDroppedFiles(agent.id))}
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
        {tab === 'transcript' && <TranscriptSearchField agentId={agentId} onEscape={focusPane} />}
      </header>
      {tab === 'evidence' && <EvidencePanel agent={agent} />}
      {tab === 'changes' && <ChangesPanel agent={agent} />}
      {tab === 'transcript' && (
        <LinkAgent value={agent.id}>
          <Transcript agentId={agent.id} query={search.text} />
          <Composer agent={agent} />
        </LinkAgent>
      )}
    </aside>
  );
}
