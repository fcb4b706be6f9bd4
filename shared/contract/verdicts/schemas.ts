import { z } from 'zod';
import { VERDICT_STATES } from './constants';

/** Something that the user should see before the work lands. Its text may quote the agent's files. */
export const flagSchema = z.object({
  kind: z.string(),
  file: z.string().optional(),
  line: z.number().optional(),
  text: z.string(),
  /** The line itself, or the names of the tests. */
  detail: z.string().optional(),
});
export type Flag = z.infer<typeof flagSchema>;

export const testCountsSchema = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof testCountsSchema>;

export const verdictCheckSchema = z.object({
  /** 124 if it was stopped at its time limit, and 137 at the memory limit. */
  exitCode: z.number(),
  /** The first hundred. */
  failedTests: z.array(z.string()),
  /** The base fails too: all of these tests, or the check if no test is named. */
  baseFails: z.boolean(),
  command: z.string(),
  /** The id of its job, whose output is kept for a while. */
  job: z.string(),
  durationMs: z.number(),
  /** Absent for a runner whose output Muster cannot read. */
  tests: testCountsSchema.optional(),
  baseTests: testCountsSchema.optional(),
  /** How the base's own tests did on the agent's code. Absent if the change touches no test and nothing that runs one. */
  baseSuite: z.enum(['passed', 'passed-renamed', 'failed', 'no-tests']).optional(),
});
export type VerdictCheck = z.infer<typeof verdictCheckSchema>;

/** What Muster's own evidence says of an agent's current files. This is also a stored format. */
export const verdictSchema = z.object({
  state: z.enum(VERDICT_STATES),
  /** One line, such as the failing test or the question. */
  summary: z.string(),
  flags: z.array(flagSchema),
  check: verdictCheckSchema.optional(),
  /** The agent's files that it is about, as `tree` in `land.start`. */
  tree: z.string().optional(),
  /** The branch that they were merged with. Absent for an agent that works in place. */
  base: z.string().optional(),
  /** For `asks` and `incomplete`: what the files alone come to, once that is known. */
  work: z.object({ state: z.enum(VERDICT_STATES), summary: z.string() }).optional(),
  /** The files that conflict with the base. */
  conflicts: z.array(z.string()).optional(),
  /** The checks that have failed on its pull request. */
  failedCi: z.array(z.string()).optional(),
  /** Why it is `unchecked`. */
  reason: z.enum(['no-check', 'unconfirmed', 'no-consent', 'not-automatic', 'no-repository', 'error']).optional(),
  /** A check that would suit the repository, where it has none. */
  proposedCheck: z.string().optional(),
  /** The commit that it landed as. */
  commit: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const repairSchema = z.object({
  /** Failures are sent back to the agent without asking. */
  isAutomatic: z.boolean(),
  /** How many have been sent since the user's last message. */
  round: z.number(),
  /** Why no more are sent. */
  stopped: z.string().optional(),
});
export type Repair = z.infer<typeof repairSchema>;

/** The check of a workspace's ready agents, merged together. Agents are given by name. */
export const togetherSchema = z.object({
  passes: z.boolean(),
  agents: z.array(z.string()),
  /** The agents of each smallest set that fails. The others pass together. */
  culprits: z.array(z.string()),
  failedTests: z.array(z.string()),
  /** The files in which the culprits conflict. */
  conflicts: z.array(z.string()),
  summary: z.string(),
});
export type Together = z.infer<typeof togetherSchema>;

/** The ready agents that land on one branch, by id. `result` is absent until they have been checked together. */
export const readyGroupSchema = z.object({
  workspaceId: z.string(),
  base: z.string(),
  agentIds: z.array(z.string()),
  result: togetherSchema.optional(),
  /** Why they could not be checked. */
  problem: z.string().optional(),
});
export type ReadyGroup = z.infer<typeof readyGroupSchema>;
