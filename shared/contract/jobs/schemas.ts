import { z } from 'zod';
import { errorCodeSchema } from '../error-data';
import { refusalSchema, sandboxStatusSchema } from '../sandbox/schemas';
import { SCRIPTS } from './constants';

/** A command that Muster runs and stores. */
export const jobSchema = z.object({
  id: z.string(),
  kind: z.enum([...SCRIPTS, 'hook']),
  agentId: z.string().optional(),
  /** For a git hook, its name. */
  command: z.string(),
  cwd: z.string(),
  /** The git tree that it started on, in a repository. */
  tree: z.string().optional(),
  state: z.enum(['running', 'passed', 'failed', 'timed-out', 'stopped']),
  /** Present while it waits for its turn, during which its state is `running`. 1 is the next to start. */
  queuePlace: z.number().optional(),
  exitCode: z.number().optional(),
  /** Why it did not pass, in one line. */
  summary: z.string().optional(),
  /** The lines of its output that show why. */
  failingLines: z.string().optional(),
  /** It failed because it held too much memory. */
  isOverLimit: z.boolean().optional(),
  /** False if it would have had a sandbox, and the machine has none. Absent for a job that never gets one. */
  isSandboxed: z.boolean().optional(),
  /** What its sandbox refused, if it did not pass. */
  refusals: z.array(refusalSchema).optional(),
  /** The same in words, with the lines of the set-up that would allow it. */
  refusalText: z.string().optional(),
  /** Absent for `run`. */
  limitMs: z.number().optional(),
  hasTerminal: z.boolean(),
  /** While it waits, when it was queued. */
  startedAt: z.number(),
  endedAt: z.number().optional(),
});
export type Job = z.infer<typeof jobSchema>;

/** Whether Muster may start a workspace's checks by itself with no sandbox. It counts only while none is available. */
export const checkConsentSchema = z.object({ isGiven: z.boolean(), sandbox: sandboxStatusSchema });
export type CheckConsent = z.infer<typeof checkConsentSchema>;

export const operationKindSchema = z.enum([
  'land',
  'update',
  'push',
  'undo',
  'redo',
  'revert',
  'resolve',
  'remove',
  'restore',
  'remake',
]);
export type OperationKind = z.infer<typeof operationKindSchema>;

/** A stored change to a checkout: one that is running, or the outcome of the last. */
export const operationSchema = z.object({
  id: z.string(),
  kind: operationKindSchema,
  state: z.enum(['running', 'done', 'failed']),
  /** What it is doing, what it did, or why it failed. */
  text: z.string(),
  /** The branch that was chosen instead of the agent's base. */
  onto: z.string().optional(),
  /** It has written nothing yet, or waits for a job. */
  canCancel: z.boolean(),
  code: errorCodeSchema.optional(),
  /** The job that it waits for, or that made it fail. */
  job: jobSchema.optional(),
});
export type Operation = z.infer<typeof operationSchema>;

/** `program` is absent for the server of the run command. */
export const serverAddressSchema = z.object({ url: z.string(), program: z.string().optional() });
export type ServerAddress = z.infer<typeof serverAddressSchema>;
