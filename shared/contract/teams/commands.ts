import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { receiptSchema } from '../agents/turns';
import { command, type DeclaredIn } from '../command';
import {
  absolutePathSchema,
  agentRef as agent,
  confirmedSchema,
  countSchema,
  handleSchema,
  keySchema,
  noInput,
  textSchema as text,
  workspaceRef,
} from '../fields';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { workspaceSchema } from '../workspaces/schemas';
import { LEVELS, LIMITS, MAX_TEAM_TEXT_CHARS, TALLIES, TOOL_GROUPS } from './constants';
import { amountSchema, memberShape } from './inputs';
import { channelSchema, postSchema, taskSchema, teamFilesSchema, teamMessageSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    paused: { isPaused: boolean };
    /** One of these lists has changed. */
    team: { part: 'messages' | 'posts' | 'tasks' };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof teamsSnapshot> {}
}

export const teamsSnapshot = snapshotPart(
  {
    /** The user has paused everything. */
    isPaused: z.boolean(),
  },
  { isPaused: false },
);

const teamText = text.refine((value) => value.length <= MAX_TEAM_TEXT_CHARS, 'must be at most 100,000 characters');
const level = z.enum(LEVELS, `must be one of ${LEVELS.join(', ')}`);
const taskId = z.number().int().positive();

/**
 * A null `workspaceId` means every workspace. The default is the calling agent's workspace, or the one that contains
 * `cwd`, or the only one that can be meant.
 */
const scopeShape = { workspaceId: workspaceRef.nullish(), cwd: absolutePathSchema.optional() };

/** Null removes the agent's own role, limit or policy level. */
export const arrange = command('agent.arrange', {
  input: z.strictObject({
    agent,
    ...memberShape,
    role: handleSchema.nullish(),
    allWorkspaces: z.boolean().optional(),
    limits: z.partialRecord(z.enum(LIMITS), amountSchema.nullable()).optional(),
    familyLimits: z.partialRecord(z.enum(TALLIES), amountSchema.nullable()).optional(),
    messaging: level.nullish(),
    starting: level.nullish(),
  }),
  output: agentSchema,
});

export const detach = command('agent.detach', {
  input: z.strictObject({ agent }),
  output: agentSchema,
  access: { agent: 'own-child' },
});

export const setWorkspacePolicy = command('workspace.policy', {
  input: z.strictObject({ workspaceId: z.string(), messaging: level.nullish(), starting: level.nullish() }),
  output: workspaceSchema,
  access: { immediate: true },
});

export const listFiles = command('team.files', {
  input: z.strictObject({ cwd: absolutePathSchema }),
  output: teamFilesSchema,
  access: { agent: 'any' },
});

/** Returns the paths that it wrote. */
export const writeExample = command('team.writeExample', {
  input: z.strictObject({ cwd: absolutePathSchema }),
  output: z.array(z.string()),
});

export const startTeam = command('team.start', {
  input: z.strictObject({
    name: z.string().min(1),
    cwd: absolutePathSchema,
    prompt: text.optional(),
    confirmed: confirmedSchema,
  }),
  output: z.array(agentSchema),
});

export const pause = command('team.pause', {
  input: z.strictObject({ isPaused: z.boolean() }),
  output: z.object({ isPaused: z.boolean() }),
});

export const broadcast = command('team.broadcast', {
  input: z.strictObject({ agents: z.array(agent).min(1, 'must name an agent').max(1000), text }),
  output: z.array(receiptSchema.extend({ agent: z.string() })),
});

/** The last messages to the members of this agent's family. */
export const listMessages = command('team.messages', {
  input: z.strictObject({ agent }),
  output: z.array(teamMessageSchema),
});

export const listChannels = command('channel.list', {
  input: z.strictObject({ workspaceId: scopeShape.workspaceId }),
  output: z.array(channelSchema),
});

export const post = command('channel.post', {
  input: z.strictObject({ channel: handleSchema, text: teamText, key: keySchema.optional(), ...scopeShape }),
  output: postSchema.extend({
    workspace: z.string().optional(),
    /** One sentence for each mention that woke nobody. */
    missed: z.array(z.string()),
  }),
  access: { agent: 'any' },
});

/** Without `after`, an agent gets its unread posts. The user gets the last posts: outside a workspace, those of all. */
export const readChannel = command('channel.read', {
  input: z.strictObject({ channel: handleSchema, after: countSchema.optional(), ...scopeShape }),
  output: z.object({ posts: z.array(postSchema), hasMore: z.boolean() }),
  access: { agent: 'any' },
});

export const addTask = command('task.add', {
  input: z.strictObject({ role: handleSchema, text: teamText, key: keySchema.optional(), ...scopeShape }),
  output: taskSchema,
  access: { agent: 'any' },
});

export const listTasks = command('task.list', {
  input: noInput,
  output: z.array(taskSchema),
  access: { agent: 'any' },
});

export const claimTask = command('task.claim', {
  input: noInput,
  output: taskSchema.nullable(),
  access: { agent: 'any' },
});

export const finishTask = command('task.finish', {
  input: z.strictObject({ id: taskId, result: teamText, hasFailed: z.boolean().default(false) }),
  output: taskSchema,
  access: { agent: 'any' },
});

export const cancelTask = command('task.cancel', {
  input: z.strictObject({ id: taskId }),
  output: taskSchema,
  access: { agent: 'any' },
});

export const getSelf = command('self.get', { input: noInput, output: agentSchema, access: { agent: 'any' } });

/** Takes the next answer out of the calling agent's queue: from one agent, or from any. */
export const awaitAnswer = command('self.await', {
  input: z.strictObject({ agent: agent.optional() }),
  output: z.object({ text: z.string() }),
  access: { agent: 'readable', remote: true, remoteForAgents: true },
});

export const askUser = command('self.ask', {
  input: z.strictObject({ question: teamText, choices: z.array(z.string().min(1).max(200)).max(20).default([]) }),
  output: z.object({ text: z.string() }),
  access: { agent: 'any' },
});

export const setActivity = command('self.activity', {
  input: z.strictObject({ text: z.string().max(1000) }),
  output: z.null(),
  access: { agent: 'any' },
});

export const noReply = command('self.noReply', { input: noInput, output: z.null(), access: { agent: 'any' } });

export const listToolGroups = command('self.tools', {
  input: noInput,
  output: z.array(z.enum(TOOL_GROUPS)),
  access: { agent: 'any' },
});
