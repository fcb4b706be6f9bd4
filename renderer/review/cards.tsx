import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Agent } from '../../shared/agent';
import type { PullRequest } from '../../shared/work';
import { describeFiles, describePull } from '../../shared/work-wording';
import { call } from '../state/bridge';
import { openDialog } from '../state/dialogs';
import { useHost } from '../state/host';
import { showToast } from '../state/toasts';
import { Button } from '../ui/button';
import { openLink } from '../ui/links';
import { update } from '../work/operations';

const SHOWN_FILES = 5;

export function RadarCards({ agent }: { agent: Agent }): ReactNode {
  const findings = useHost(useShallow((host) => host.findings.filter(({ agentIds }) => agentIds.includes(agent.id))));
  if (findings.length === 0) return null;
  return (
    <section className="stack" aria-label="Radar">
      <h3 className="dim small">Radar</h3>
      {findings.map((finding) => {
        const { id, kind, agents, agentIds, base } = finding;
        const tell = (): Promise<void> =>
          call('radar.tell', { id }).then(() => showToast(`Told ${agents.join(' and ')}.`));
        const lines = describeFiles(finding, SHOWN_FILES);
        return (
          <div key={id} className={`card ${kind === 'conflict' ? 'asks' : ''}`}>
            <p>
              <span className="strong">{kind === 'conflict' ? 'Will conflict' : 'Overlaps'}</span> with{' '}
              {agents[agentIds[0] === agent.id ? 1 : 0]}
            </p>
            <pre>{lines.join('\n')}</pre>
            <div className="row wrap">
              <Button run={() => openDialog({ kind: 'compare', finding })}>Compare</Button>
              {base ? (
                <Button run={() => update(agent, true)}>Hand it back</Button>
              ) : (
                <Button run={tell}>Tell both</Button>
              )}
              <Button look="text-button" run={() => call('radar.dismiss', { id })}>
                Dismiss
              </Button>
            </div>
          </div>
        );
      })}
    </section>
  );
}

export function PullCard({ agent: { id: agent, name }, pull }: { agent: Agent; pull: PullRequest }): ReactNode {
  const failed = pull.checks.filter(({ state }) => state === 'failed').map((check) => check.name);
  const send = (): Promise<void> => call('pull.send', { agent }).then(() => showToast(`Sent to ${name}.`));
  return (
    <section className="card" aria-label="Pull request">
      <p>Pull request {describePull(pull)}</p>
      {failed.length > 0 && <pre className="bad">{failed.join('\n')}</pre>}
      <div className="row wrap">
        <Button run={() => openLink(pull.url)}>Open</Button>
        {pull.state === 'open' && (
          <Button title="Its failed checks and comments" run={send}>
            Send to the agent
          </Button>
        )}
        {pull.state === 'open' && (
          <Button look="text-button" run={() => call('pull.refresh', { agent })}>
            Look again
          </Button>
        )}
        {pull.state === 'merged' && <Button run={() => openDialog({ kind: 'remove', agentId: agent })}>Archive</Button>}
      </div>
    </section>
  );
}
