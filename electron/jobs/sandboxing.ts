// What the jobs need of the sandbox feature, which is above them.
import { z } from 'zod';
import type { Job } from '../../shared/contract/jobs/schemas';
import type { Command } from '../sandbox/policy';

/** What a job's sandbox is for. It is planned when the job leaves the queue. This is a stored format. */
export const jobSandboxSchema = z.object({
  workspaceId: z.string(),
  /** The folder that it may write. */
  root: z.string(),
  /** `own` is an agent's folder, which has the caches that the agent uses. */
  place: z.enum(['own', 'check-worktree']),
  /** For a worktree of either kind: its repository. */
  commonDir: z.string().optional(),
  readable: z.array(z.string()),
  /** On a machine with no sandbox the job fails. Otherwise it runs there without one, and says so. */
  isRequired: z.boolean().optional(),
  /** The workspace's `keyOf` when the job was asked for. */
  key: z.string().optional(),
});
export type JobSandbox = z.infer<typeof jobSandboxSchema>;

export interface JobSandboxes {
  /** Differs whenever what the workspace's jobs can reach does. */
  keyOf(workspaceId: string): Promise<string>;
  /** The command that runs `command` in the job's sandbox. Undefined if the machine has none, and none is required. */
  wrap(jobId: string, sandbox: JobSandbox, command: Command): Promise<Command | undefined>;
  /** What the sandbox refused a job that has failed. It never rejects. */
  explain(job: Job, sandbox: JobSandbox, output: string): Promise<Pick<Job, 'refusals' | 'refusalText'>>;
  discard(jobId: string): void;
}
