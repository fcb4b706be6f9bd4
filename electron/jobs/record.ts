import { z } from 'zod';
import { type Job, jobSchema } from '../../shared/contract/jobs/schemas';
import { runtimeRecordSchema } from '../keeper/client/runtime';
import type { Environment } from '../platform/spawn';
import { jobSandboxSchema } from './sandboxing';

/** What the runner is started with. */
export interface RunnerSpec {
  argv: string[];
  cwd: string;
  env: Environment;
  logPath: string;
  limitMs: number;
}

/** The one line that the runner prints. */
export const runnerResultSchema = z.object({
  state: jobSchema.shape.state.exclude(['running']),
  exitCode: z.number().optional(),
  /** Why it failed, if its output does not say. */
  cause: z.string().optional(),
  isOverLimit: z.boolean().optional(),
});
export type RunnerResult = z.infer<typeof runnerResultSchema>;

/** This is a stored format: add to it, or migrate. */
export const jobRecordSchema = jobSchema.omit({ queuePlace: true }).extend({
  /** Checks with the same key have the same result. */
  checkKey: z.string().optional(),
  /** Present until it ends, for a job that may run an agent's code. */
  sandbox: jobSandboxSchema.optional(),
  /** What it will be started with. Present until it leaves the queue. */
  launch: z
    .object({
      argv: z.array(z.string()),
      envSource: z.object({
        folder: z.string(),
        worktree: z.object({ source: z.string(), path: z.string() }).optional(),
      }),
      variables: z.record(z.string(), z.string()),
    })
    .optional(),
  /** Present while the job runs. */
  runtime: runtimeRecordSchema.optional(),
  /** The result, from when it is known until the last process has exited. */
  ending: runnerResultSchema.optional(),
});
export type JobRecord = z.infer<typeof jobRecordSchema>;

export const toJob = ({
  checkKey: _key,
  sandbox: _sandbox,
  launch: _launch,
  runtime: _runtime,
  ending: _ending,
  ...job
}: JobRecord): Job => job;
