import { z } from 'zod';
import { MODES, VIEWS } from '../agents/constants';
import { receiptSchema } from '../agents/turns';
import { LEVELS, LIMITS, TALLIES, TASK_STATES } from './constants';

export const policySchema = z.object({
  /** For messages to and from agents outside its own family. */
  messaging: z.enum(LEVELS),
  starting: z.enum(LEVELS),
});
export type Policy = z.infer<typeof policySchema>;

/** An optional number for each name. Unlike a record, it ignores names that it does not know. */
function amounts<Name extends string>(names: readonly Name[]): z.ZodObject<Record<Name, z.ZodOptional<z.ZodNumber>>> {
  const fields = names.map((name) => [name, z.number().optional()]);
  return z.object(Object.fromEntries(fields) as Record<Name, z.ZodOptional<z.ZodNumber>>);
}

export const limitsSchema = amounts(LIMITS);
export type Limits = z.infer<typeof limitsSchema>;

export const talliesSchema = amounts(TALLIES);
export type Tallies = z.infer<typeof talliesSchema>;

/** An agent's membership of a team. */
export const agentTeamSchema = z.object({
  /** The same for all members of a family. */
  family: z.string(),
  /** The team file that started its family. */
  name: z.string().optional(),
  channels: z.array(z.string()),
  publish: z.array(z.string()),
  /** The policy in effect, given its workspace's and its parent's. */
  policy: policySchema,
  /** What the user has set for this agent alone. */
  ownPolicy: policySchema.partial(),
  limits: limitsSchema,
  familyLimits: talliesSchema,
  isDetached: z.boolean(),
  /** It takes the tasks and reads the posts of every workspace, and not only of its own. */
  allWorkspaces: z.boolean().optional(),
  /** By the user or by a guard. */
  isPaused: z.boolean(),
});
export type AgentTeam = z.infer<typeof agentTeamSchema>;

/** How a message came, unless it was sent directly. */
export const viaSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['answer', 'note']), verdict: z.string().optional() }),
  z.object({ kind: z.literal('post'), channel: z.string(), seq: z.number() }),
  z.object({ kind: z.enum(['task', 'result']), task: z.number(), verdict: z.string().optional() }),
]);
export type Via = z.infer<typeof viaSchema>;

/** The workspace that a task or a post belongs to. With neither field it is for every workspace. */
export const scopeSchema = z.object({
  workspaceId: z.string().optional(),
  /** For one from another host, the keys that identify its repository. */
  repository: z.array(z.string()).optional(),
});
export type Scope = z.infer<typeof scopeSchema>;

export const postSchema = z.object({
  seq: z.number(),
  at: z.number(),
  channel: z.string(),
  /** Absent if it is for every workspace, or from another host. */
  workspaceId: z.string().optional(),
  /** `user` or an agent's name. */
  from: z.string(),
  text: z.string(),
});
export type Post = z.infer<typeof postSchema>;

export const channelSchema = z.object({ name: z.string(), readers: z.array(z.string()), lastSeq: z.number() });
export type Channel = z.infer<typeof channelSchema>;

export const taskSchema = z.object({
  id: z.number(),
  at: z.number(),
  role: z.string(),
  /** Absent if it is for every workspace, or from another host. */
  workspaceId: z.string().optional(),
  /** The name of that workspace. */
  workspace: z.string().optional(),
  text: z.string(),
  from: z.string(),
  /** `done` needs a call of `task.finish`. `ended` means that its holder's turn ended without one, so there is no result. */
  state: z.enum(TASK_STATES),
  /** The agent that holds it, or that ended it. */
  holder: z.string().optional(),
  attempts: z.number(),
  /** For one that has `ended`, its holder's last reply. */
  result: z.string().optional(),
  /** Why it waits. */
  reason: z.string().optional(),
  /** An agent that would take it once it is resumed. */
  stoppedAgent: z.string().optional(),
});
export type Task = z.infer<typeof taskSchema>;

/** A message to a member of a family, from anyone but the user. */
export const teamMessageSchema = z.object({
  at: z.number(),
  from: z.string(),
  to: z.string(),
  text: z.string(),
  via: viaSchema.optional(),
  receipt: receiptSchema,
});
export type TeamMessage = z.infer<typeof teamMessageSchema>;

/** An agent file or a team file. One with a mistake has only its name, path and problem. */
export const teamFileSchema = z.object({
  name: z.string(),
  path: z.string(),
  problem: z.string().optional(),
  description: z.string().optional(),
  /** The access that it asks for and that the user has not confirmed, one phrase each. */
  wants: z.array(z.string()),
});
export type TeamFile = z.infer<typeof teamFileSchema>;

export const agentFileInfoSchema = teamFileSchema.extend({
  provider: z.string().optional(),
  view: z.enum(VIEWS).optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
  mode: z.enum(MODES).optional(),
  role: z.string().optional(),
});
export type AgentFileInfo = z.infer<typeof agentFileInfoSchema>;

export const teamFilesSchema = z.object({
  agents: z.array(agentFileInfoSchema),
  teams: z.array(teamFileSchema.extend({ members: z.array(z.string()).optional() })),
});
export type TeamFiles = z.infer<typeof teamFilesSchema>;
