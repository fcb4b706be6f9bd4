import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import {
  agentRef as agent,
  confirmedSchema,
  keySchema,
  nameSchema,
  noInput,
  operationId,
  repositoryPathsSchema,
  textSchema as text,
  tokenSchema,
} from '../fields';
import { MAX_PATTERNS_PER_ANSWER } from '../grants/constants';
import { meshNameSchema } from '../mesh/inputs';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { memberShape } from '../teams/inputs';
import { MODES, STATUSES, VIEWS } from './constants';
import { attachmentsSchema, messageIdSchema, startSchema } from './inputs';
import { type Agent, agentSchema, type Notice, resourcesSchema } from './schemas';
import { receiptSchema } from './turns';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    agent: { agent: Agent };
    /** `isErased` if a transcript was deleted with it. */
    'agent-removed': { agentId: string; isErased: boolean };
    notice: { notice: Notice };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof agentsSnapshot> {}
}

/** This host's agents, oldest first, and then those of other hosts. */
export const agentsSnapshot = snapshotPart({ agents: z.array(agentSchema) }, { agents: [] });

const CHANGES_SETTINGS = "That would change a host's settings, which is never done from another host.";

/** Proceeds even if a draft in the terminal cannot be read in full, which otherwise fails with `needs-confirmation`. */
const discardDraft = z.boolean().default(false);

/** Returns once the agent is ready or shows a dialog. It is on the roster, as `starting`, well before that. */
export const start = command('agent.start', {
  input: startSchema.extend({
    provider: z.string().optional(),
    mode: z.enum(MODES).optional(),
    /** The agent file that fills in the rest, or false for none. The default is the file with the agent's name, if any. */
    file: z.union([z.string().min(1), z.literal(false)]).optional(),
    confirmed: confirmedSchema,
    key: keySchema.optional(),
    isDetached: z.boolean().default(false),
    /** Another host of the mesh. */
    host: meshNameSchema.optional(),
    ...memberShape,
  }),
  output: agentSchema,
  access: {
    agent: 'any',
    peer: {
      permission: 'start',
      refusal: ({ addDirs, account, file, host, instructions }) =>
        addDirs.length > 0 || account || file || host || instructions
          ? 'A host takes no extra folders, account or agent file from another host.'
          : undefined,
    },
  },
});

/** The agents of every host, or of one. */
export const list = command('agent.list', {
  input: z.strictObject({ host: z.string().toLowerCase().optional() }),
  output: z.array(agentSchema),
  access: { agent: 'any', remote: true, remoteForAgents: true },
});

export const get = command('agent.get', {
  input: z.strictObject({ agent }),
  output: agentSchema,
  access: { agent: 'in-sight', peer: 'look', mirror: true, remoteForAgents: true },
});

export const wait = command('agent.wait', {
  input: z.strictObject({
    agent,
    until: z.array(z.enum(STATUSES)).min(1).default(['idle', 'blocked', 'asleep', 'exited']),
    timeoutSeconds: z.number().nonnegative().max(2_000_000).optional(),
  }),
  output: agentSchema,
  access: { agent: 'in-sight', peer: 'look', mirror: true, remoteForAgents: true },
});

export const send = command('agent.send', {
  input: z.strictObject({
    agent,
    text,
    id: messageIdSchema.optional(),
    /** `steer` joins the running turn. `now` interrupts it, if there is one, and goes first. */
    how: z.enum(['queue', 'steer', 'now']).default('queue'),
    attachments: attachmentsSchema.default([]),
    /** From an agent: this answers the other agent's message, and no reply comes back. */
    isAnswer: z.boolean().optional(),
  }),
  output: receiptSchema,
  access: {
    agent: ({ attachments, how }) => {
      if (attachments.length > 0) return { refusal: 'only the user attaches files' };
      return how === 'queue' ? 'not-shell' : 'own-child';
    },
    device: true,
    peer: {
      permission: 'send',
      refusal: ({ attachments }) =>
        attachments.length > 0 ? 'Files cannot be attached from another host.' : undefined,
    },
    mirror: true,
    remoteForAgents: ({ how }) => how === 'queue',
  },
});

export const answer = command('agent.answer', {
  input: z.strictObject({
    agent,
    /** Needed when several requests are waiting. */
    requestId: z.string().optional(),
    decision: z.enum(['allow', 'deny']),
    /** The answer to a question, or the reason for a denial. */
    text: text.optional(),
    scope: z.enum(['once', 'session', 'always']).default('once'),
    /** What the scope `always` allows, instead of the exact command. They must cover that command. */
    patterns: z.array(z.string()).min(1).max(MAX_PATTERNS_PER_ANSWER).optional(),
    /** By the id of each question, instead of `text`. */
    answers: z.record(z.string(), z.array(text).max(100)).optional(),
  }),
  output: agentSchema,
  access: {
    device: ({ scope }) => scope === 'once',
    peer: { permission: 'answer', refusal: ({ scope }) => (scope === 'always' ? CHANGES_SETTINGS : undefined) },
  },
});

export const interrupt = command('agent.interrupt', {
  input: z.strictObject({ agent, drop: z.boolean().default(false) }),
  output: agentSchema,
  access: { agent: 'own-child', device: true, peer: 'send' },
});

export const stop = command('agent.stop', {
  input: z.strictObject({
    agent,
    /** Also stops the agents that it started, and the rest of its team, unless they are detached. */
    family: z.boolean().default(false),
    /** Needed to end a mirror's process. */
    confirmed: z.boolean().default(false),
    discardDraft,
  }),
  output: agentSchema,
  access: {
    agent: 'own-child',
    device: true,
    peer: { permission: 'stop', needsAllWorkspaces: ({ family }) => family },
    mirror: true,
  },
});

/** Resuming a shell whose command has exited runs the command again. */
export const resume = command('agent.resume', {
  input: z.strictObject({
    agent,
    /** Starts a new session, for when the old one is gone. */
    fresh: z.boolean().default(false),
    unarchive: z.boolean().default(false),
    /** For a worktree whose setup command has failed. */
    skipSetup: z.boolean().default(false),
    mode: z.enum(MODES).optional(),
  }),
  output: agentSchema,
  access: {
    agent: ({ mode, unarchive, skipSetup }) =>
      mode || unarchive || skipSetup
        ? { refusal: 'only the user changes permissions, unarchives a session or skips a setup' }
        : 'own-child-no-wider',
    device: ({ mode, skipSetup }) => !mode && !skipSetup,
    peer: {
      permission: 'start',
      refusal: ({ mode, unarchive, skipSetup }) => (mode || unarchive || skipSetup ? CHANGES_SETTINGS : undefined),
    },
  },
});

/** If the switch needs a new launch, it waits for the turn to end, unless `now` interrupts the turn. */
export const switchView = command('agent.view', {
  input: z.strictObject({ agent, view: z.enum(VIEWS), now: z.boolean().default(false), discardDraft }),
  output: agentSchema,
  access: { device: true },
});

export const configure = command('agent.configure', {
  input: z.strictObject({
    agent,
    model: tokenSchema.optional(),
    effort: tokenSchema.optional(),
    mode: z.enum(MODES).optional(),
  }),
  output: agentSchema,
});

export const newSession = command('agent.newSession', { input: z.strictObject({ agent }), output: agentSchema });

export const cancelChange = command('agent.cancelChange', {
  input: z.strictObject({ agent }),
  output: agentSchema,
  access: { device: true },
});

/** Starts a new agent that continues from the turn that ends in row `seq`. */
export const fork = command('agent.fork', {
  input: z.strictObject({ agent, seq: z.number().int(), id: z.uuid().optional() }),
  output: agentSchema,
});

/** Fails with `needs-confirmation` if the agent is busy, has queued messages or would lose files, unless `confirmed`. */
export const remove = command('agent.remove', {
  input: z.strictObject({
    agent,
    confirmed: z.boolean().default(false),
    /** Whether a failed teardown stops the removal. By default it does, unless `confirmed`. */
    needsTeardown: z.boolean().optional(),
    /** The paths whose loss was `confirmed`. Without it, any may be lost. */
    losses: repositoryPathsSchema.optional(),
    /** Deletes its transcript, which is otherwise archived. */
    erase: z.boolean().optional(),
    operationId,
  }),
  output: agentSchema,
  access: {
    agent: ({ erase }) => (erase ? { refusal: 'only the user erases a transcript' } : 'own-child'),
    peer: 'remove',
    mirror: true,
  },
});

export const rename = command('agent.rename', {
  input: z.strictObject({ agent, name: nameSchema }),
  output: agentSchema,
  access: { mirror: true },
});

export const markRead = command('agent.markRead', {
  input: z.strictObject({ agent }),
  output: agentSchema,
  access: { device: true, mirror: true, remote: true },
});

/** With `snoozeMinutes`, the agent returns to the inbox only after that time. */
export const markUnread = command('agent.markUnread', {
  input: z.strictObject({ agent, snoozeMinutes: z.number().positive().max(10_080).optional() }),
  output: agentSchema,
  access: { device: true, mirror: true, remote: true },
});

/** An empty title brings back the one that Muster chose. */
export const setTitle = command('agent.setTitle', {
  input: z.strictObject({ agent, title: z.string().trim().max(200, 'must be at most 200 characters') }),
  output: agentSchema,
  access: { device: true, mirror: true },
});

export const mute = command('agent.mute', {
  input: z.strictObject({ agent, isMuted: z.boolean() }),
  output: agentSchema,
  access: { device: true, mirror: true, remote: true },
});

/** Takes a moment, over which CPU use is measured. */
export const measureResources = command('agent.resources', { input: noInput, output: z.array(resourcesSchema) });
