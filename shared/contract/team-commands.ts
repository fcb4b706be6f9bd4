// The commands for teams, as part of the one command table.
import { z } from 'zod';
import type { Agent, Receipt } from './agent';
import { absolutePathSchema, agentSchema as agent, textSchema as text } from './settings';
import { type Channel, LEVELS, LIMITS, type Post, TALLIES, type Task, type TeamFiles, type TeamMessage } from './team';
import type { Workspace } from './workspace';

export const MAX_TEAM_TEXT_CHARS = 100_000;

/** The name of a channel or a role. */
export const handleSchema = z
  .string('must be a name')
  .transform((name) => name.trim().replace(/^#/, '').normalize().toLowerCase())
  .pipe(
    z
      .string()
      .max(64, 'must be at most 64 characters')
      .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u, 'must be one word of letters, digits and . _ -'),
  );

const handles = z.array(handleSchema).max(64, 'must be at most 64 channels');
const amount = z.number('must be a number').nonnegative('must not be negative');
const teamText = text.refine((value) => value.length <= MAX_TEAM_TEXT_CHARS, 'must be at most 100,000 characters');
/** The same key twice from one caller is one deed. */
export const keySchema = z.string().min(1).max(128);
const level = z.enum(LEVELS, `must be one of ${LEVELS.join(', ')}`);
const taskId = z.number().int().positive();

/** Null is every workspace. Left out, it is an agent's own, or the one around `cwd`, or the only one that can be meant. */
const scopeShape = { workspaceId: z.string().min(1).nullish(), cwd: absolutePathSchema.optional() };

/** True confirms whatever a file asks for. A list confirms just what was shown. */
export const confirmedSchema = z.union([z.boolean(), z.array(z.string())]).default(false);

export const memberShape = {
  role: handleSchema.optional(),
  channels: handles.optional(),
  publish: handles.optional(),
  limits: z.partialRecord(z.enum(LIMITS), amount).optional(),
  familyLimits: z.partialRecord(z.enum(TALLIES), amount).optional(),
};

export const teamSchemas = {
  /** Null takes a role, a limit or a level of its own away. */
  'agent.arrange': z.strictObject({
    agent,
    ...memberShape,
    role: handleSchema.nullish(),
    allWorkspaces: z.boolean().optional(),
    limits: z.partialRecord(z.enum(LIMITS), amount.nullable()).optional(),
    familyLimits: z.partialRecord(z.enum(TALLIES), amount.nullable()).optional(),
    messaging: level.nullish(),
    starting: level.nullish(),
  }),
  'agent.detach': z.strictObject({ agent }),
  'workspace.policy': z.strictObject({
    workspaceId: z.string(),
    messaging: level.nullish(),
    starting: level.nullish(),
  }),

  'team.files': z.strictObject({ cwd: absolutePathSchema }),
  'team.writeExample': z.strictObject({ cwd: absolutePathSchema }),
  'team.start': z.strictObject({
    name: z.string().min(1),
    cwd: absolutePathSchema,
    prompt: text.optional(),
    confirmed: confirmedSchema,
  }),
  'team.pause': z.strictObject({ isPaused: z.boolean() }),
  'team.broadcast': z.strictObject({ agents: z.array(agent).min(1, 'must name an agent').max(1000), text }),
  /** The last messages to the members of this agent's family. */
  'team.messages': z.strictObject({ agent }),

  'channel.list': z.strictObject({ workspaceId: scopeShape.workspaceId }),
  'channel.post': z.strictObject({ channel: handleSchema, text: teamText, key: keySchema.optional(), ...scopeShape }),
  /** Without `after`, an agent gets what it has not heard, and the user the last posts, outside a workspace of all. */
  'channel.read': z.strictObject({
    channel: handleSchema,
    after: z.number().int().nonnegative().optional(),
    ...scopeShape,
  }),

  'task.add': z.strictObject({ role: handleSchema, text: teamText, key: keySchema.optional(), ...scopeShape }),
  'task.list': z.strictObject({}),
  'task.claim': z.strictObject({}),
  'task.finish': z.strictObject({ id: taskId, result: teamText, hasFailed: z.boolean().default(false) }),
  'task.cancel': z.strictObject({ id: taskId }),

  'self.get': z.strictObject({}),
  /** Takes the next answer to the calling agent, from one agent or any, out of its queue. */
  'self.await': z.strictObject({ agent: agent.optional() }),
  'self.ask': z.strictObject({ question: teamText, choices: z.array(z.string().min(1).max(200)).max(20).default([]) }),
  'self.activity': z.strictObject({ text: z.string().max(1000) }),
  'self.noReply': z.strictObject({}),
  'self.tools': z.strictObject({}),
};

/** The groups of tools that an agent has a use for. */
export type ToolGroup = 'always' | 'start' | 'children' | 'message' | 'post' | 'channels' | 'role';

export interface TeamResults {
  'agent.arrange': Agent;
  'agent.detach': Agent;
  'workspace.policy': Workspace;
  'team.files': TeamFiles;
  'team.writeExample': string[];
  'team.start': Agent[];
  'team.pause': { isPaused: boolean };
  'team.broadcast': ({ agent: string } & Receipt)[];
  'team.messages': TeamMessage[];
  'channel.list': Channel[];
  /** `missed` has a sentence for each mention that woke nobody. */
  'channel.post': Post & { workspace?: string; missed: string[] };
  'channel.read': { posts: Post[]; hasMore: boolean };
  'task.add': Task;
  'task.list': Task[];
  'task.claim': Task | null;
  'task.finish': Task;
  'task.cancel': Task;
  'self.get': Agent;
  'self.await': { text: string };
  'self.ask': { text: string };
  'self.activity': null;
  'self.noReply': null;
  'self.tools': ToolGroup[];
}
