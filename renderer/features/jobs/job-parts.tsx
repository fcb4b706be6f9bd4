import './jobs.css';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { hasFailed } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { savedState, saveState, useHost, useProvider } from '../../shell/store';
import { dismissTab } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';
import { jobsTab, showJob, useShownJobId } from './shown-job';

const REMEMBERED_JOBS = 100;

const dismissedJobs = (): string[] => savedState<{ ids: string[] }>('dismissed-jobs').ids ?? [];

export const useIsDismissed = (job: Job | undefined): boolean => useHost(() => dismissedJobs().includes(job?.id ?? ''));

export function dismissJob({ id }: Job): void {
  if (!dismissedJobs().includes(id))
    saveState('dismissed-jobs', { ids: [id, ...dismissedJobs()].slice(0, REMEMBERED_JOBS) });
}

export function ShowOutput({ agent, job }: { agent: Agent; job: Job | undefined }): ReactNode {
  const shown = useShownJobId(agent);
  return job && job.id !== shown && <Button run={() => showJob(agent.id, job.id)}>Show output</Button>;
}

export function SendFailure({ agent, job }: { agent: Agent; job: Job }): ReactNode {
  const takesMessages = useProvider(agent.provider)?.can.transcript;
  const send = async (operationId: string): Promise<void> => {
    await call('job.send', { agent: agent.id, job: job.id, operationId });
    dismissJob(job);
    dismissTab(jobsTab(agent.id));
  };
  return (
    // An agent whose setup has failed has not started.
    takesMessages &&
    agent.problem?.code !== 'setup-failed' &&
    hasFailed(job) && (
      <Button variant="button primary" run={send}>
        Send it to the agent
      </Button>
    )
  );
}

/** For a banner: the failing lines, and buttons that show the whole output or send it to the agent. */
export function JobFailure({ agent, job }: { agent: Agent; job: Job }): ReactNode {
  const isShown = useShownJobId(agent) === job.id;
  const { value } = useLoaded(job.id, async () => (job.failingLines ? job : call('job.output', { job: job.id })));
  return (
    !isShown && (
      <>
        <SendFailure agent={agent} job={job} />
        <ShowOutput agent={agent} job={job} />
        {value?.failingLines && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
          <pre className="failing-lines selectable" tabIndex={0}>
            {value.failingLines}
          </pre>
        )}
      </>
    )
  );
}
