import type { Receipt } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { describeJob, hasFailed } from '../../../shared/format/work-wording';
import { fenced } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import { withRelativePaths } from '../../jobs/failure';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import type { GitStatusTracker } from '../git-status/tracker';
import { sendAsUser } from '../worktrees/messages';
import type { Worktrees } from '../worktrees/worktrees';

const SENT_OUTPUT_CHARS = 8000;

interface Deps {
  jobs: Jobs;
  operations: Operations;
  worktrees: Worktrees;
  gitStatus: GitStatusTracker;
}

/** Sends an agent the output of a failed job. By default that is the job of its last operation, or else its last job. */
export async function sendJobFailure(
  { jobs, operations, worktrees, gitStatus }: Deps,
  agent: AgentHandle,
  { job: jobId, operationId }: Omit<CommandParams<'job.send'>, 'agent'>,
): Promise<Receipt> {
  const { id, name, cwd } = agent.record;
  const last = (): Job | undefined => jobs.all(({ agentId, kind }) => agentId === id && kind !== 'run')[0];
  const job = jobId ? jobs.find(jobId) : (operations.describe(id)?.job ?? last());
  if (!job || !hasFailed(job))
    throw new MusterError('nothing-to-do', `${jobId ? 'That job' : `The last job of ${name}`} has not failed.`);
  const output = jobs.get(job.id) ? withRelativePaths(await jobs.output(job.id), job.cwd) : '';
  const { base, tree } = gitStatus.cached(agent) ?? {};
  const ranOnMerge = base?.mergeBase.behind && job.tree !== tree && !worktrees.containing(job.cwd);
  const tail = output.slice(-SENT_OUTPUT_CHARS);
  const parts = [
    describeJob(job),
    job.refusalText && 'Only the user can change what the sandbox allows. If the command needs that, tell them.',
    `It ran on your work${ranOnMerge ? ` merged with ${base.name}, which has commits that your folder lacks` : ''}. Please fix the cause in ${cwd}.`,
    job.failingLines && !tail.includes(job.failingLines.split('\n')[0] ?? '') && fenced(job.failingLines),
    fenced(job.kind === 'hook' ? tail : `$ ${job.command}\n${tail}`),
  ];
  const receipt = await sendAsUser(agent, parts.filter(Boolean).join('\n\n'), operationId);
  operations.dismiss(id, ({ outcome }) => outcome !== undefined && 'error' in outcome && outcome.job?.id === job.id);
  return receipt;
}
