import { type ReactNode, useEffect } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Operation } from '../../../shared/contract/jobs/schemas';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { dismissJob, JobFailure, ShowOutput } from '../jobs/job-parts';
import { openReview } from '../review/store';
import { retry, update } from './operations';

interface Props {
  agent: Agent;
  operation: Operation;
}

function RecoveryButtons({ agent, operation }: Props): ReactNode {
  const { id: agentId, workspaceId, git } = agent;
  const { kind, code, job, onto } = operation;
  if (kind === 'remove') return <Button run={() => openDialog({ kind, agentId })}>Remove…</Button>;
  if (kind !== 'land' && kind !== 'update' && kind !== 'push') return null;
  const dialog = kind === 'push' ? 'pull-request' : kind;
  const again = (label: string, change = {}): ReactNode => (
    <Button run={(operationId) => retry(agent, operation, { operationId, ...change })}>{label}</Button>
  );
  const review = <Button run={() => openReview(agentId, { scope: 'base' })}>Review</Button>;
  switch (code) {
    case 'conflict':
      return (
        <Button variant="button primary" run={(operationId) => update(agent, { handBack: true, onto, operationId })}>
          Hand the conflict back
        </Button>
      );
    case 'script-failed':
      // Git hooks depend on the setup too, so they are skipped with it.
      if (job?.kind === 'setup')
        return again(kind === 'land' ? 'Land without check or hooks' : 'Skip the hooks', {
          skipCheck: true,
          noVerify: true,
        });
      return again('Land anyway', { skipCheck: true });
    case 'needs-confirmation':
      return again(kind === 'land' ? 'Land it all the same' : 'Push all the same', { confirmed: true });
    case 'hook-refused':
      return (
        <>
          {job?.command === 'commit-msg' && (
            <Button run={() => openDialog({ kind: dialog, agentId })}>Change the message…</Button>
          )}
          {again('Skip the hooks', { noVerify: true })}
        </>
      );
    case 'unconfirmed':
      return <Button run={() => openDialog({ kind: 'setup', workspaceId })}>See the commands</Button>;
    case 'no-base':
      return <Button run={() => openDialog({ kind: 'land', agentId })}>Choose a branch…</Button>;
    case 'changed':
      return review;
    default:
      return git?.merge?.conflicts.length ? review : again('Try again');
  }
}

/** The operation that is running in an agent's folder, or the outcome of the last one. */
export function OperationBanner({ agent, operation }: Props): ReactNode {
  const { id, state, text, canCancel, job } = operation;
  // This banner reports the failed job, so `JobBanner` must not report it again later.
  useEffect(() => void (state === 'failed' && job && dismissJob(job)), [state, job]);
  if (state === 'running')
    return (
      <Banner text={`${text}…`}>
        <ShowOutput agent={agent} job={job} />
        {canCancel && <Button run={() => call('operation.cancel', { agent: agent.id, id })}>Cancel</Button>}
      </Banner>
    );
  return (
    <Banner text={text} isError={state === 'failed'}>
      {job && <JobFailure agent={agent} job={job} />}
      {state === 'failed' && <RecoveryButtons agent={agent} operation={operation} />}
      <Button run={() => call('operation.dismiss', { agent: agent.id, id })}>Dismiss</Button>
    </Banner>
  );
}
