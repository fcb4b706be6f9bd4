import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeFiles } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { Button } from '../../ui/button';
import { showToast } from '../../ui/toasts';
import { update } from '../landing/operations';
import { useFindings } from './findings';

const SHOWN_FILES = 5;

export function RadarCards({ agent }: { agent: Agent }): ReactNode {
  const findings = useFindings(agent.id);
  if (findings.length === 0) return null;
  return (
    <section className="stack" aria-label="Radar">
      <h3 className="dim small">Radar</h3>
      {findings.map((finding) => {
        const { id, kind, agents, agentIds, base } = finding;
        const tell = (operationId: string): Promise<void> =>
          call('radar.tell', { id, operationId }).then(() => showToast(`Told ${agents.join(' and ')}.`));
        const lines = describeFiles(finding, SHOWN_FILES);
        return (
          <div key={id} className={`card ${kind === 'conflict' ? 'attention' : ''}`}>
            <p>
              <span className="strong">{kind === 'conflict' ? 'Will conflict' : 'Overlaps'}</span> with{' '}
              {agents[agentIds[0] === agent.id ? 1 : 0]}
            </p>
            <pre>{lines.join('\n')}</pre>
            <div className="row wrap">
              <Button run={() => openDialog({ kind: 'compare', finding })}>Compare</Button>
              {base ? (
                <Button run={(operationId) => update(agent, { handBack: true, operationId })}>Hand it back</Button>
              ) : (
                <Button run={tell}>Tell both</Button>
              )}
              <Button variant="text-button" run={() => call('radar.dismiss', { id })}>
                Dismiss
              </Button>
            </div>
          </div>
        );
      })}
    </section>
  );
}
