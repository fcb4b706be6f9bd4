import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { AgentGit, PullRequest } from '../../../shared/contract/worktrees/schemas';
import { CONFLICT_WORDS, describePull } from '../../../shared/format/work-wording';
import { counted } from '../../../shared/util/text';
import { canRun, useCanRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { useProvider } from '../../shell/store';
import { Button } from '../../ui/button';
import { showToast } from '../../ui/toasts';
import { openLink } from '../files/open';
import { update } from './operations';

const SHOWN_FILES = 5;

/** The conflicts that remain in a merge that was handed back to the agent. */
export function MergeCard({
  agent,
  merge: { isOpen, conflicts },
}: {
  agent: Agent;
  merge: NonNullable<AgentGit['merge']>;
}): ReactNode {
  const takesMessages = useProvider(agent.provider)?.can.transcript;
  const base = agent.git?.base ?? 'its base';
  const isInactive = agent.status !== 'working' && agent.status !== 'blocked';
  const take = (side: 'mine' | 'theirs', path: string) => (operationId: string) =>
    call('land.resolve', { agent: agent.id, take: side, paths: [path], operationId });
  if (conflicts.length === 0)
    return (
      <section className="card" aria-label="Merge">
        <p>The conflicts with {base} are resolved. The merge is committed when it lands.</p>
      </section>
    );
  return (
    <section className="card attention" aria-label="Merge">
      <p>
        <span className="strong">{counted(conflicts.length, 'unresolved conflict')}</span> with {base}
      </p>
      {conflicts.slice(0, SHOWN_FILES).map(({ path, kind }) => (
        <fieldset key={path} className="conflict" aria-label={path}>
          <p className="truncate mono" title={path}>
            {path}
          </p>
          <p className="dim small">{CONFLICT_WORDS[kind]}</p>
          {isOpen && isInactive && canRun('land.resolve', agent) && (
            <div className="row wrap">
              <Button title={`The version of ${agent.name}`} run={take('mine', path)}>
                Take mine
              </Button>
              <Button title={`The version of ${base}`} run={take('theirs', path)}>
                Take theirs
              </Button>
            </div>
          )}
        </fieldset>
      ))}
      {conflicts.length > SHOWN_FILES && <p className="dim small">and {conflicts.length - SHOWN_FILES} more</p>}
      {takesMessages && isInactive && canRun('land.update', agent) && (
        <div>
          <Button run={(operationId) => update(agent, { handBack: true, operationId })}>Ask it again</Button>
        </div>
      )}
    </section>
  );
}

export function PullCard({ agent: { id: agent, name }, pull }: { agent: Agent; pull: PullRequest }): ReactNode {
  const canSend = useCanRun('pull.send', agent);
  const canRefresh = useCanRun('pull.refresh', agent);
  const canRemove = useCanRun('agent.remove', agent);
  const failed = pull.checks.filter(({ state }) => state === 'failed').map((check) => check.name);
  const send = (operationId: string): Promise<void> =>
    call('pull.send', { agent, operationId }).then(() => showToast(`Sent to ${name}.`));
  return (
    <section className="card" aria-label="Pull request">
      <p>Pull request {describePull(pull)}</p>
      {failed.length > 0 && <pre className="bad">{failed.join('\n')}</pre>}
      <div className="row wrap">
        <Button run={() => openLink(pull.url)}>Open</Button>
        {pull.state === 'open' && canSend && (
          <Button title="Its failed checks and comments" run={send}>
            Send to the agent
          </Button>
        )}
        {pull.state === 'open' && canRefresh && (
          <Button variant="text-button" run={() => call('pull.refresh', { agent })}>
            Look again
          </Button>
        )}
        {pull.state === 'merged' && canRemove && (
          <Button run={() => openDialog({ kind: 'remove', agentId: agent })}>Archive</Button>
        )}
      </div>
    </section>
  );
}
