import './jobs.css';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { dayAndTime } from '../../../shared/format/wording';
import { describeJob, hasFailed, jobTitle } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { useAgent } from '../../shell/store';
import type { TabViewProps } from '../../shell/tab-kinds';
import { dismissTab } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Select } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { useLoaded } from '../../ui/use-loaded';
import { TerminalPane } from '../terminal/terminal-pane';
import { SendFailure } from './job-parts';
import { jobsTab, showJob, useShownJobId } from './shown-job';

const REFRESH_MS = 400;

function JobLog({ job: { id, state, command } }: { job: Job }): ReactNode {
  const [round, setRound] = useState(0);
  const { value, error, key } = useLoaded(`${state} ${round}`, () => call('job.output', { job: id }));
  useEffect(() => {
    const timer =
      state === 'running' && key ? setTimeout(() => setRound((before) => before + 1), REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [state, key]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="job-log" tabIndex={0} role="log" aria-live="off">
      <pre className="selectable">{`$ ${command}\n${error ?? value?.text ?? ''}`}</pre>
    </div>
  );
}

function Jobs({ agent, isFocused }: { agent: Agent; isFocused: boolean }): ReactNode {
  const jobId = useShownJobId(agent);
  const latest = agent.jobs?.map(({ id, state }) => id + state).join();
  const { value: jobs, error } = useLoaded(`${jobId} ${latest}`, async (): Promise<Job[]> => {
    const own = await call('job.list', { agent: agent.id });
    if (!jobId || own.some(({ id }) => id === jobId)) return own;
    // A verdict can rest on a check of the same files that was not run for this agent.
    return call('job.output', { job: jobId }).then(
      (other) => [other, ...own],
      () => own,
    );
  });
  const job = jobs?.find(({ id }) => id === jobId);
  return (
    <section className="job-pane" aria-label={`Jobs of ${agent.name}`}>
      <div className="row">
        {job && (
          <Select
            label="Job"
            value={job.id}
            choices={(jobs ?? []).map((each) => [each.id, `${jobTitle(each)}, ${dayAndTime(each.startedAt)}`])}
            onChange={(id) => showJob(agent.id, id)}
          />
        )}
        <span
          className={`grow truncate small ${job && hasFailed(job) ? 'bad' : 'dim'}`}
          title={job && describeJob(job)}
        >
          {job ? describeJob(job) : (error ?? (jobs && 'That output has been deleted.'))}
        </span>
        {job?.state === 'running' && <Button run={() => call('job.stop', { job: job.id })}>Stop it</Button>}
        {job && <SendFailure agent={agent} job={job} />}
        <IconButton icon={X} label="Close the output" onClick={() => dismissTab(jobsTab(agent.id))} />
      </div>
      {job?.hasTerminal && (
        <div className="job-terminal">
          <TerminalPane agent={agent} isFocused={isFocused} jobId={job.id} tab={jobsTab(agent.id)} />
        </div>
      )}
      {job && !job.hasTerminal && <JobLog key={job.id} job={job} />}
    </section>
  );
}

/** The output of one of an agent's jobs, while it runs or afterwards. */
export function JobsTab({ id, isFocused }: TabViewProps): ReactNode {
  const agent = useAgent(id);
  return agent && <Jobs agent={agent} isFocused={isFocused} />;
}
