import { z } from 'zod';
import { type AccountResults, accountSchemas } from './accounts';
import { type Agent, MODES, type Receipt, type Resources, STATUSES, VIEWS } from './agent';
import type { Halt } from './events';
import { type ExtensionResults, extensionSchemas } from './extensions';
import { type HistoryResults, historySchemas } from './history';
import { MAX_ATTACHMENTS, MAX_IMAGE_BYTES } from './limits';
import type { MeshView } from './mesh';
import { type MeshResults, meshNameSchema, meshSchemas } from './mesh-commands';
import { type Preferences, preferencesSchema } from './preferences';
import type { Diagnosis, Offers, Probe, ProviderInfo } from './provider';
import type { LiveText, RowPage } from './row';
import {
  absolutePathSchema,
  agentSchema as agent,
  MAX_MESSAGE_CHARS,
  nameSchema,
  settingsShape,
  textSchema as text,
  tokenSchema,
} from './settings';
import { confirmedSchema, keySchema, memberShape, type TeamResults, teamSchemas } from './team-commands';
import { sizeSchema, themeSchema } from './terminal';
import { type UnattendedResults, unattendedSchemas } from './unattended';
import type { Finding } from './work';
import { operationId, paths, type WorkResults, workSchemas, worktreeSchema } from './work-commands';
import type { Workspace } from './workspace';

export const MAX_PAGE_ROWS = 1000;

const workspaceId = z.string().min(1);
const messageId = z.string().min(1).max(128);
const attachments = z.array(absolutePathSchema).max(MAX_ATTACHMENTS, `must be at most ${MAX_ATTACHMENTS} files`);
/** Goes on though a draft in the terminal cannot be read whole, which otherwise fails with `needs-confirmation`. */
const discardDraft = z.boolean().default(false);
const draftSchema = z.strictObject({
  text: z.string().max(MAX_MESSAGE_CHARS, 'must be at most 1,000,000 characters'),
  attachments,
});
export type Draft = z.output<typeof draftSchema>;
const uiKey = z.string().min(1).max(64);

/** All that an agent starts from, once its file has been read. */
export const startSchema = z.strictObject({
  /** Chosen by the caller, so that it can open the tab at once and retry harmlessly. */
  id: z.uuid().optional(),
  /** Made from the prompt when left out. */
  name: nameSchema.optional(),
  provider: z.string(),
  cwd: absolutePathSchema,
  view: z.enum(VIEWS).optional(),
  prompt: text.optional(),
  /** Without it the agent works in `cwd` itself. */
  worktree: worktreeSchema.optional(),
  ...settingsShape,
});
export type Start = z.output<typeof startSchema>;

export const commandSchemas = {
  ...workSchemas,
  ...teamSchemas,
  ...historySchemas,
  ...accountSchemas,
  ...extensionSchemas,
  ...unattendedSchemas,
  ...meshSchemas,
  'host.snapshot': z.strictObject({}),
  'host.doctor': z.strictObject({}),
  /** Keeps a damaged database aside, and goes on from the last backup or from nothing. */
  'host.recover': z.strictObject({ from: z.enum(['backup', 'nothing']) }),
  /** Versions, states and logs, with no secret, name or conversation. */
  'host.diagnostics': z.strictObject({}),
  /** Takes a moment, over which the CPU is measured. */
  'agent.resources': z.strictObject({}),
  /** Answers first, then ends the host. */
  'host.quit': z.strictObject({ stopAgents: z.boolean().default(false) }),

  /** The first answer is kept, until `refresh` reads the login environment and asks the CLI again. */
  'provider.probe': z.strictObject({ provider: z.string(), refresh: z.boolean().default(false) }),

  'workspace.add': z.strictObject({ path: absolutePathSchema, trust: z.boolean().default(false) }),
  /** The trusted workspace that a folder belongs to. */
  'workspace.find': z.strictObject({ path: absolutePathSchema }),
  'workspace.trust': z.strictObject({ workspaceId }),
  /** Forgets a workspace that has no agents. Its archives must be `confirmed` for deletion. The folder is not touched. */
  'workspace.remove': z.strictObject({ workspaceId, confirmed: z.boolean().default(false) }),
  /** Looks at each folder again: is it there, and on which branch? */
  'workspace.refresh': z.strictObject({}),

  /** Answers once the agent is ready or shows a dialog. It is on the roster, `starting`, well before that. */
  'agent.start': startSchema.extend({
    provider: z.string().optional(),
    mode: z.enum(MODES).optional(),
    /** The agent file that fills in the rest, or false for none. Left out, it is the one of the agent's name, if any. */
    file: z.union([z.string().min(1), z.literal(false)]).optional(),
    confirmed: confirmedSchema,
    key: keySchema.optional(),
    isDetached: z.boolean().default(false),
    /** Another host of the mesh. */
    host: meshNameSchema.optional(),
    ...memberShape,
  }),
  /** Of every host, or of one. */
  'agent.list': z.strictObject({ host: z.string().toLowerCase().optional() }),
  'agent.get': z.strictObject({ agent }),
  'agent.wait': z.strictObject({
    agent,
    until: z.array(z.enum(STATUSES)).min(1).default(['idle', 'blocked', 'asleep', 'exited']),
    timeoutSeconds: z.number().nonnegative().max(2_000_000).optional(),
  }),
  /** `steer` joins the running turn. `now` interrupts it, if there is one, and goes first. */
  'agent.send': z.strictObject({
    agent,
    text,
    id: messageId.optional(),
    how: z.enum(['queue', 'steer', 'now']).default('queue'),
    attachments: attachments.default([]),
    /** From an agent: it answers the other's message, and no reply comes back. */
    isAnswer: z.boolean().optional(),
  }),
  /** `requestId` is needed when several wait. `text` answers a question, or gives the reason for a denial. */
  'agent.answer': z.strictObject({
    agent,
    requestId: z.string().optional(),
    decision: z.enum(['allow', 'deny']),
    text: text.optional(),
    scope: z.enum(['once', 'session', 'always']).default('once'),
    /** By the id of each question, in place of `text`. */
    answers: z.record(z.string(), z.array(text).max(100)).optional(),
  }),
  'agent.interrupt': z.strictObject({ agent, drop: z.boolean().default(false) }),
  /** `family` also stops those that it started, and the rest of its team, unless they are detached. A mirror's process must be `confirmed`. */
  'agent.stop': z.strictObject({
    agent,
    family: z.boolean().default(false),
    confirmed: z.boolean().default(false),
    discardDraft,
  }),
  /** `fresh` starts a new session in place of one that is gone. An exited command runs again. */
  'agent.resume': z.strictObject({
    agent,
    fresh: z.boolean().default(false),
    unarchive: z.boolean().default(false),
    /** For a worktree whose setup command has failed. */
    skipSetup: z.boolean().default(false),
    mode: z.enum(MODES).optional(),
  }),
  /** Where the switch needs a new launch, it waits for the turn to end unless `now` interrupts it. */
  'agent.view': z.strictObject({ agent, view: z.enum(VIEWS), now: z.boolean().default(false), discardDraft }),
  'agent.configure': z.strictObject({
    agent,
    model: tokenSchema.optional(),
    effort: tokenSchema.optional(),
    mode: z.enum(MODES).optional(),
  }),
  'agent.newSession': z.strictObject({ agent }),
  'agent.cancelChange': z.strictObject({ agent }),
  /** A new agent that goes on from the turn that ends in row `seq`. */
  'agent.fork': z.strictObject({ agent, seq: z.number().int(), id: z.uuid().optional() }),
  'agent.offers': z.strictObject({ agent }),
  /** Fails with `needs-confirmation` while it works, waits, has queued messages or would lose files, unless `confirmed`. */
  'agent.remove': z.strictObject({
    agent,
    confirmed: z.boolean().default(false),
    /** A teardown that fails stops the removal. By default, unless `confirmed`. */
    needsTeardown: z.boolean().optional(),
    /** The paths whose loss was `confirmed`. Without it, any. */
    losses: paths.optional(),
    /** Deletes its transcript, which is otherwise archived. */
    erase: z.boolean().optional(),
    operationId,
  }),
  'agent.rename': z.strictObject({ agent, name: nameSchema }),
  'agent.markRead': z.strictObject({ agent }),
  /** With `snoozeMinutes` it comes back to the inbox only then. */
  'agent.markUnread': z.strictObject({ agent, snoozeMinutes: z.number().positive().max(10_080).optional() }),
  'agent.mute': z.strictObject({ agent, isMuted: z.boolean() }),
  /** The agents that the window shows, which are never put to sleep. */
  'agent.watch': z.strictObject({ agentIds: z.array(z.string()).max(64) }),

  'queue.read': z.strictObject({ agent, id: messageId }),
  /** Keeps the message from going while it is edited, and stores the edit so far. Without `text` it lets it go. */
  'queue.hold': z.strictObject({ agent, id: messageId, text: draftSchema.shape.text.optional() }),
  'queue.edit': z.strictObject({ agent, id: messageId, text }),
  /** `to` counts from the front of the queue. */
  'queue.move': z.strictObject({ agent, id: messageId, to: z.number().int().nonnegative() }),
  /** Interrupts the turn, if there is one, and goes first. */
  'queue.sendNow': z.strictObject({ agent, id: messageId }),
  'queue.drop': z.strictObject({ agent, id: messageId }),

  'composer.read': z.strictObject({ agent }),
  'composer.save': z.strictObject({ agent, draft: draftSchema }),
  /** Keeps a pasted image as a file, for as long as the agent is kept. */
  'composer.keepImage': z.strictObject({
    agent,
    mediaType: z.string().max(100),
    base64: z.string().max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4, 'must be an image of at most 5 MB'),
  }),
  'composer.findFiles': z.strictObject({ agent, query: z.string().max(1000) }),
  'file.preview': z.strictObject({ path: absolutePathSchema }),
  /** Fails with `unsupported` if no editor is set, and for a picture or a PDF. */
  'file.edit': z.strictObject({ path: absolutePathSchema, line: z.number().int().positive().optional() }),
  /** The absolute path of a file that an agent names, if it is there. */
  'file.find': z.strictObject({ agent, path: z.string().max(4096) }),

  /** The commands that are always allowed. */
  'grant.list': z.strictObject({}),
  'grant.revoke': z.strictObject({ workspaceId, command: z.string() }),

  'preferences.set': preferencesSchema.partial(),

  /** The last `limit` rows below `before`, or with `after` the first `limit` above it. */
  'transcript.page': z.strictObject({
    agent,
    before: z.number().int().optional(),
    after: z.number().int().optional(),
    limit: z.number().int().min(0).max(MAX_PAGE_ROWS).default(200),
  }),
  'transcript.detail': z.strictObject({ agent, seq: z.number().int() }),

  'terminal.screen': z.strictObject({ agent, scrollback: z.boolean().default(false) }),
  'terminal.keys': z.strictObject({ agent, text: z.string().max(MAX_MESSAGE_CHARS) }),
  /** The colours that programs are told when they ask, and the size that new terminals start with. */
  'terminal.configure': z.strictObject({ theme: themeSchema.optional(), size: sizeSchema.optional() }),

  /** View state that comes back after a restart: tabs, layout, the form's last choices. */
  'ui.save': z.strictObject({ key: uiKey, value: z.json() }),
};

export interface Grant {
  workspaceId: string;
  command: string;
}

export interface HostSnapshot {
  preferences: Preferences;
  workspaces: Workspace[];
  /** Oldest first. */
  agents: Agent[];
  providers: ProviderInfo[];
  findings: Finding[];
  /** The user has paused everything. */
  isPaused: boolean;
  /** Scheduled runs that did not start. */
  lapses: string[];
  mesh?: MeshView;
  /** With this, the rest is empty. */
  halt?: Halt;
  /** All that `ui.save` stored. */
  ui: Record<string, unknown>;
}

export interface CommandResults
  extends WorkResults,
    TeamResults,
    HistoryResults,
    AccountResults,
    ExtensionResults,
    UnattendedResults,
    MeshResults {
  'host.snapshot': HostSnapshot;
  'host.doctor': Diagnosis;
  'host.quit': null;
  'host.recover': { keptAt: string };
  'host.diagnostics': object;
  'agent.resources': Resources[];
  'provider.probe': Probe;
  /** `added` is false for a folder that was a workspace already. */
  'workspace.add': Workspace & { added: boolean };
  'workspace.find': Workspace;
  'workspace.trust': Workspace;
  'workspace.remove': null;
  'workspace.refresh': Workspace[];
  'agent.start': Agent;
  'agent.list': Agent[];
  'agent.get': Agent;
  'agent.wait': Agent;
  'agent.send': Receipt;
  'agent.answer': Agent;
  'agent.interrupt': Agent;
  'agent.stop': Agent;
  'agent.resume': Agent;
  'agent.remove': Agent;
  'agent.rename': Agent;
  'agent.markRead': Agent;
  'agent.markUnread': Agent;
  'agent.mute': Agent;
  'agent.watch': null;
  'agent.view': Agent;
  'agent.configure': Agent;
  'agent.newSession': Agent;
  'agent.cancelChange': Agent;
  'agent.fork': Agent;
  'agent.offers': Offers;
  'queue.read': { text: string; edit?: string };
  'queue.hold': Agent;
  'queue.edit': Agent;
  'queue.move': Agent;
  'queue.sendNow': Agent;
  'queue.drop': Agent;
  /** `history` has the user's last messages, newest first. */
  'composer.read': { draft: Draft; history: string[] };
  'composer.save': null;
  'composer.keepImage': { path: string };
  'composer.findFiles': string[];
  /** A `data:` address. */
  'file.preview': { url: string };
  'file.edit': null;
  'file.find': { path?: string };
  'grant.list': Grant[];
  'grant.revoke': Grant[];
  'preferences.set': Preferences;
  'transcript.page': RowPage & { live: LiveText[] };
  'transcript.detail': { text: string };
  'terminal.screen': { text: string };
  'terminal.keys': null;
  'terminal.configure': null;
  'ui.save': null;
}

export type CommandName = keyof typeof commandSchemas;
export type CommandInput<Name extends CommandName> = z.input<(typeof commandSchemas)[Name]>;
export type CommandParams<Name extends CommandName> = z.output<(typeof commandSchemas)[Name]>;
