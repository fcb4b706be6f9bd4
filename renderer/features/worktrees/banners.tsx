import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeJob, hasFailed } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { dismissJob, Failure, ShowOutput, useIsDismissed } from '../jobs/job-parts';
import { OperationBanner } from '../landing/operation-banner';
import { locateWorkspace } from '../workspaces/operations';

/** A check or a server that runs or has failed outside an operation. A later turn outdates a failure. */
function JobBanner({ agent }: { agent: Agent }): ReactNode {
  const { jobs = [], status, lastTurn } = agent;
  const running = jobs.find(
    ({ kind, state }) => state === 'running' && (kind === 'check' || (kind === 'setup' && status !== 'starting')),
  );
  const failed = jobs.find(
    (job) => (job.kind === 'check' || job.kind === 'run') && hasFailed(job) && job.startedAt >= (lastTurn?.at ?? 0),
  );
  const isDismissed = useIsDismissed(failed);
  if (running)
    return (
      <Banner text={describeJob(running)}>
        <ShowOutput agent={agent} job={running} />
      </Banner>
    );
  return (
    failed &&
    !isDismissed && (
      <Banner text={describeJob(failed)} isError>
        <Failure agent={agent} job={failed} />
        <Button run={() => dismissJob(failed)}>Dismiss</Button>
      </Banner>
    )
  );
}

function Gone({ agent: { id, workspaceId }, path }: { agent: Agent; path: string }): ReactNode {
  const problem = useHost(({ workspaces }) => workspaces.find((workspace) => workspace.id === workspaceId)?.problem);
  if (problem)
    return (
      <Banner text={`Its repository cannot be found. ${problem}`} isError>
        <Button look="button primary" run={() => locateWorkspace(workspaceId)}>
          Locate…
        </Button>
      </Banner>
    );
  return (
    <Banner text={`Its worktree, ${path}, is gone.`} isError>
      <Button look="button primary" run={(operationId) => call('worktree.remake', { agent: id, operationId })}>
        Make it again
      </Button>
      <Button run={() => openDialog({ kind: 'remove', agentId: id })}>Remove</Button>
    </Banner>
  );
}

function Shared({ names }: { names: string[] }): ReactNode {
  const [dismissed, setDismissed] = useState('');
  return (
    dismissed !== names.join() && (
      <Banner text={`It shares its folder with ${listed(names)}, so they can overwrite each other's edits.`}>
        <Button run={() => setDismissed(names.join())}>Dismiss</Button>
      </Banner>
    )
  );
}

/** What is going on in an agent's folder that the user should know. */
export function WorkBanners({ agent }: { agent: Agent }): ReactNode {
  const { id, git, sharesWith, operation } = agent;
  return (
    <>
      {git?.worktree?.isGone && <Gone agent={agent} path={git.worktree.path} />}
      {operation && <OperationBanner agent={agent} operation={operation} />}
      {operation?.state !== 'running' && !operation?.job && <JobBanner agent={agent} />}
      {sharesWith.length > 0 && <Shared key={id} names={sharesWith} />}
    </>
  );
}
