import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeJob, hasFailed } from '../../../shared/format/work-wording';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { dismissJob, JobFailure, ShowOutput, useIsDismissed } from './job-parts';

/** Shows a job that is running or has failed outside an operation. A later turn hides a failure. */
export function JobBanner({ agent }: { agent: Agent }): ReactNode {
  const { status, lastTurn, git, verdict, mode } = agent;
  // Where there are verdicts, they tell of the checks.
  const jobs = agent.jobs?.filter(({ kind }) => kind !== 'check' || !git || !(verdict ?? mode)) ?? [];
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
        <JobFailure agent={agent} job={failed} />
        <Button run={() => dismissJob(failed)}>Dismiss</Button>
      </Banner>
    )
  );
}
