import { z } from 'zod';
import { errorDataSchema } from '../error-data';
import { jobSchema, operationSchema } from '../jobs/schemas';
import { agentSandboxSchema } from '../sandbox/schemas';
import { agentTeamSchema } from '../teams/schemas';
import { repairSchema, verdictSchema } from '../verdicts/schemas';
import { agentGitSchema } from '../worktrees/schemas';
import { MODES, STATUSES, VIEWS } from './constants';
import { spentSchema } from './transcript';
import { endedTurnSchema, failureSchema, requestSchema } from './turns';

/** What an agent can do in its current launch. */
export const abilitiesSchema = z.object({
  steer: z.boolean(),
  images: z.boolean(),
  fork: z.boolean(),
  compact: z.boolean(),
  review: z.boolean(),
});
export type Abilities = z.infer<typeof abilitiesSchema>;

export const contextUseSchema = z.object({ tokens: z.number(), limit: z.number().optional() });
export type ContextUse = z.infer<typeof contextUseSchema>;

/** A change that needs a new launch, and waits for the turn to end. */
export const pendingChangeSchema = z.object({
  view: z.enum(VIEWS).optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
  mode: z.enum(MODES).optional(),
  isNewSession: z.boolean().optional(),
  /** The agent's tools, or its provider's own inbox, do not match its current policy. */
  isNewPolicy: z.boolean().optional(),
  /** The agent's account has changed since it was launched. */
  isNewAccount: z.boolean().optional(),
  /** The user's settings name other programs for its CLI, which its sandbox confines only at a launch. */
  isNewSettings: z.boolean().optional(),
  /** The user has allowed, or revoked, something that its sandbox gets only at a launch. */
  isSandboxWider: z.boolean().optional(),
  isSandboxNarrower: z.boolean().optional(),
});
export type PendingChange = z.infer<typeof pendingChangeSchema>;

/** Every time in the contract is milliseconds since the epoch. */
export const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** What it is working on, in a few words. Its name, until it has a task. */
  title: z.string(),
  /** Absent on this host. Otherwise its name, its ids and its relatives' names end in `@host`. */
  host: z.string().optional(),
  /** Its host is offline, so `status` is `unknown` and the other fields date from `since`. This was its status then. */
  stale: z.object({ status: z.enum(STATUSES) }).optional(),
  provider: z.string(),
  view: z.enum(VIEWS),
  workspaceId: z.string(),
  cwd: z.string(),
  status: z.enum(STATUSES),
  /** When the status began; while working, when the turn did. */
  since: z.number(),
  /** The last sign of activity, to within a few seconds. A working agent has been silent since then. */
  heardAt: z.number(),
  /** What it is doing. For `blocked` without a request, what to look at in the terminal. */
  activity: z.string().optional(),
  sessionId: z.string().optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
  /** Absent for a provider with no permission modes. */
  mode: z.enum(MODES).optional(),
  can: abilitiesSchema,
  context: contextUseSchema.optional(),
  spent: spentSchema.optional(),
  pending: pendingChangeSchema.optional(),
  /** The process of its view. It changes with every launch, and is absent when nothing runs. */
  pid: z.number().optional(),
  exitCode: z.number().optional(),
  parent: z.string().optional(),
  role: z.string().optional(),
  /** Absent for a shell. */
  team: agentTeamSchema.optional(),
  /** Absent outside a git repository. */
  git: agentGitSchema.optional(),
  /** The other agents that may write in its folder. */
  sharesWith: z.array(z.string()),
  race: z.string().optional(),
  /** Absent while a turn is open, and before the first. */
  verdict: verdictSchema.optional(),
  /** Present once failures are sent back to it automatically. */
  repair: repairSchema.optional(),
  /** Present in the sandbox mode. */
  sandbox: agentSandboxSchema.optional(),
  /** Its latest job of each kind. */
  jobs: z.array(jobSchema).optional(),
  /** The operation that is running on its files, or the last one's outcome until the user dismisses it. */
  operation: operationSchema.optional(),
  /** Absent for the CLI's own login. */
  account: z.string().optional(),
  /** The login that the CLI says it uses, in a few words. */
  login: z.string().optional(),
  /** It shows a session that runs outside Muster. */
  mirror: z
    .object({
      takesMessages: z.boolean(),
      /** Why the session cannot be read at the moment. */
      stale: z.string().optional(),
      /** The shell tab that the session runs in. */
      tabId: z.string().optional(),
    })
    .optional(),
  /** Its last turn hit a usage limit, and it continues by itself at this time. */
  continuesAt: z.number().optional(),
  queued: z.number(),
  /** The start of each queued message, in the order that they will be sent. One that `isHeld` is being edited. */
  queue: z.array(
    z.object({ id: z.string(), excerpt: z.string(), from: z.string().optional(), isHeld: z.boolean().optional() }),
  ),
  /** Present while it is `starting` and waits for room on the machine. 1 is the next to start. */
  launchPlace: z.number().optional(),
  /** Why the oldest queued message has not been sent yet. */
  queuedReason: z.string().optional(),
  /** The queue waits for `agent.resume` or for the user's next message, as after an interrupt. */
  isQueuePaused: z.boolean(),
  requests: z.array(requestSchema),
  lastTurn: endedTurnSchema.optional(),
  /** A turn has ended that the user has not looked at. */
  unread: z.boolean(),
  /** Its unread result stays out of the inbox until then. */
  snoozedUntil: z.number().optional(),
  isMuted: z.boolean(),
  /** Why the last launch, resume or stop failed. */
  problem: errorDataSchema.optional(),
  /** What does not work in this launch, one sentence each. */
  unavailable: z.array(z.string()),
  createdAt: z.number(),
});
export type Agent = z.infer<typeof agentSchema>;

/** What a running agent's processes use, including their descendants. */
export const resourcesSchema = z.object({
  agent: z.string(),
  processes: z.number(),
  /** 100 is one core. */
  cpuPercent: z.number(),
  memoryMb: z.number(),
  /** The TCP ports that they listen on. */
  ports: z.array(z.number()),
});
export type Resources = z.infer<typeof resourcesSchema>;

/** Something to tell the user once. The host has already dropped repeats, interruptions and turns that only seemed to end. */
export const noticeSchema = z.object({
  agentId: z.string(),
  agentName: z.string(),
  kind: z.enum(['done', 'failed', 'request']),
  /** The agent's own words: untrusted text. */
  text: z.string(),
  failure: failureSchema.optional(),
  /** For a turn that is `done`. One that is `checking` is followed by a notice that `isReplacement`. */
  verdict: verdictSchema.pick({ state: true, summary: true }).optional().catch(undefined),
  isReplacement: z.boolean().optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** A message that the user has not sent yet. */
export const draftSchema = z.object({ text: z.string(), attachments: z.array(z.string()) });
export type Draft = z.infer<typeof draftSchema>;

/** How an agent is launched. Every launch and resume is computed from these. */
export const settingsSchema = z.object({
  mode: z.enum(MODES),
  model: z.string().optional(),
  effort: z.string().optional(),
  /** Absent for the CLI's own login. */
  account: z.string().optional(),
  addDirs: z.array(z.string()),
  env: z.record(z.string(), z.string()),
  /** In a stored agent, `env` is empty and its variables are here, encrypted. */
  sealedEnv: z.string().optional(),
  /** Extra arguments for a CLI; for a provider with no modes, the command to run. */
  args: z.array(z.string()),
  /** Keyed by the provider's `OptionField`s, and checked by the provider. */
  options: z.record(z.string(), z.string()),
  /** Standing instructions, from an agent file. */
  instructions: z.string().optional(),
  /** Its sandbox lets it change none of its folders. This stands in for the mode `plan`, which has no sandbox. */
  isReadOnly: z.boolean().optional(),
});
export type Settings = z.infer<typeof settingsSchema>;
