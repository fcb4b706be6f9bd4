// What a member says of itself. It is parsed whole, since it goes straight onto the roster.
import { z } from 'zod';
import { MODES, STATUSES, VIEWS } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { EndedTurn } from '../../../shared/contract/agents/turns';
import type { ErrorCode } from '../../../shared/contract/error-data';
import { handleSchema, nameSchema } from '../../../shared/contract/fields';
import { PEER_PERMISSIONS } from '../../../shared/contract/mesh/permissions';
import { LEVELS } from '../../../shared/contract/teams/constants';
import { repository } from './payloads';
import { isPublicKey } from './sealing';

const string = z.string();
const optional = { string: string.optional(), number: z.number().optional(), flag: z.boolean().optional() };
const status = z.enum(STATUSES).catch('unknown');
const id = z.string().regex(/^[\w-]{1,64}$/);
const policy = z.object({ messaging: z.enum(LEVELS), starting: z.enum(LEVELS) });
const amounts = z.record(string, z.number());
const time = z.number().min(0).max(8e15);

const failure = z.object({
  kind: z.enum(['auth', 'quota', 'capacity', 'context', 'guard', 'crash', 'other']).catch('other'),
  message: string,
  retryAt: time.optional(),
});

const question = z.object({
  id: string,
  text: string,
  isMultiple: optional.flag,
  isOptional: optional.flag,
  isClosed: optional.flag,
  choices: z.array(z.object({ label: string, description: optional.string })),
});

/** Without `command`, which would offer to change the other host's settings. */
const request = z.object({
  id: string,
  kind: z.enum(['approval', 'question', 'plan']),
  summary: string,
  title: string,
  at: time,
  detail: optional.string,
  isDiff: optional.flag,
  sessionScope: optional.string,
  isAside: optional.flag,
  questions: z.array(question).optional(),
});

const git = z.object({
  branch: optional.string,
  base: optional.string,
  stamp: optional.string,
  problem: optional.string,
  worktree: z.object({ path: string, isGone: z.boolean() }).optional(),
  changes: z.object({ files: z.number(), added: z.number(), removed: z.number() }).optional(),
});

const team = z.object({
  family: string,
  name: optional.string,
  channels: z.array(string),
  publish: z.array(string),
  policy,
  ownPolicy: policy.partial(),
  limits: amounts,
  familyLimits: amounts,
  isDetached: z.boolean(),
  isPaused: z.boolean(),
  allWorkspaces: optional.flag,
});

export const agentSchema = z.object({
  id,
  name: nameSchema,
  provider: string,
  view: z.enum(VIEWS),
  workspaceId: id,
  cwd: string,
  status,
  since: time,
  heardAt: time,
  createdAt: time,
  activity: optional.string,
  sessionId: optional.string,
  model: optional.string,
  effort: optional.string,
  mode: z.enum(MODES).optional(),
  pid: optional.number,
  exitCode: optional.number,
  parent: optional.string,
  role: optional.string,
  team: team.optional(),
  git: git.optional(),
  sharesWith: z.array(string),
  account: optional.string,
  can: z
    .object({ steer: z.boolean() })
    .transform(({ steer }) => ({ steer, images: false, fork: false, compact: false, review: false })),
  spent: z.object({ tokens: z.number(), costUsd: optional.number }).optional(),
  context: z.object({ tokens: z.number(), limit: optional.number }).optional(),
  queued: z.number(),
  queuedReason: optional.string,
  isQueuePaused: z.boolean(),
  queue: z.array(z.object({ id: string, excerpt: string, from: optional.string })),
  requests: z.array(request),
  lastTurn: z
    .object({
      outcome: z.enum(['completed', 'interrupted', 'failed', 'unknown']),
      failure: failure.optional(),
      at: time,
      summary: optional.string,
      added: optional.number,
      removed: optional.number,
      isUnknown: optional.flag,
    })
    .transform(
      ({ isUnknown, ...turn }): EndedTurn => (isUnknown ? { ...turn, outcome: 'unknown', failure: undefined } : turn),
    )
    .optional(),
  unread: z.boolean(),
  isMuted: z.boolean(),
  unavailable: z.array(string),
  problem: z.object({ code: string.transform((code) => code as ErrorCode), message: string }).optional(),
}) satisfies z.ZodType<Agent>;

/** An older host refuses an agent with an outcome that it does not know, so `unknown` goes as a marked failure. */
export function onWire<Told extends Pick<Agent, 'lastTurn'>>(agent: Told): Told {
  if (agent.lastTurn?.outcome !== 'unknown') return agent;
  const failure = { kind: 'other', message: 'Muster could not read how its turn ended.' };
  return { ...agent, lastTurn: { ...agent.lastTurn, outcome: 'failed', failure, isUnknown: true } };
}

const access = z.object({
  may: z.array(string).transform((all) => PEER_PERMISSIONS.filter((deed) => all.includes(deed))),
  workspaces: z.array(string).optional(),
  mode: z.enum(MODES),
});

const heartbeatMs = z.number().min(100).max(600_000).default(5000);

/** A heartbeat has only the first three. `revision` grows by one with each change, so a gap shows. */
export const hostPresenceSchema = z.object({
  /** New with each connection. */
  instance: id,
  revision: z.number().int(),
  heartbeatMs,
  /** It has all of the host's agents, and not just changed ones. */
  isWhole: optional.flag,
  publicKey: string.refine(isPublicKey).optional().catch(undefined),
  agents: z.array(agentSchema).max(1000).optional(),
  removed: z.array(id).optional(),
  workspaces: z.array(z.object({ id, name: string, path: string, branch: optional.string, repository })).optional(),
  access: z.record(string, access).optional(),
  notices: z
    .array(
      z.object({ agentId: id, kind: z.enum(['done', 'failed', 'request']), text: string, failure: failure.optional() }),
    )
    .optional(),
});

export const guestPresenceSchema = z.object({
  status: status.default('unknown'),
  activity: string.max(200).optional(),
  role: handleSchema.optional(),
  heartbeatMs,
});
export type GuestPresence = z.output<typeof guestPresenceSchema>;

export const farewellSchema = z.object({ isLeaving: z.literal(true) });
