// What a member says about itself. These are the contract's schemas, narrowed to the fields that a peer may set, with
// bounds on untrusted values, and tolerant of what a newer host may add.
import { z } from 'zod';
import { type Mode, STATUSES } from '../../../../shared/contract/agents/constants';
import { type Agent, abilitiesSchema, agentSchema, noticeSchema } from '../../../../shared/contract/agents/schemas';
import {
  type EndedTurn,
  endedTurnSchema,
  failureSchema,
  requestSchema,
} from '../../../../shared/contract/agents/turns';
import { type ErrorCode, errorDataSchema } from '../../../../shared/contract/error-data';
import { handleSchema, nameSchema } from '../../../../shared/contract/fields';
import { PEER_PERMISSIONS } from '../../../../shared/contract/mesh/permissions';
import {
  type Access,
  accessSchema,
  peerWorkspaceSchema,
  presenceSchema,
} from '../../../../shared/contract/mesh/schemas';
import { repairSchema, verdictSchema } from '../../../../shared/contract/verdicts/schemas';
import { agentGitSchema } from '../../../../shared/contract/worktrees/schemas';
import { isPublicKey } from '../streams/keys';
import { id, repository } from '../streams/payloads';

const status = z.enum(STATUSES).catch('unknown');
/** Within the range of a `Date`. */
const time = z.number().min(0).max(8e15);

const failure = failureSchema.extend({ kind: failureSchema.shape.kind.catch('other'), retryAt: time.optional() });

/** Without `command`, which would make the window offer to change the other host's settings. */
const request = requestSchema
  .omit({ command: true, patterns: true, isGranted: true, allowedBy: true, rowKey: true })
  .extend({ at: time });

const git = agentGitSchema.pick({ branch: true, base: true, stamp: true, problem: true, changes: true }).extend({
  worktree: agentGitSchema.shape.worktree.unwrap().pick({ path: true, isGone: true }).optional(),
});

const lastTurn = endedTurnSchema
  .omit({ isUnfinished: true })
  .extend({ failure: failure.optional(), at: time, isUnknown: z.boolean().optional() })
  .transform(
    ({ isUnknown, ...turn }): EndedTurn => (isUnknown ? { ...turn, outcome: 'unknown', failure: undefined } : turn),
  );

/** Release 0.1.0 refuses a whole presence with a mode that it does not know. So it gets `standIn`, and a mark that it ignores. */
function withWireMode<Sent extends { mode?: Mode }>(sent: Sent, standIn?: Mode): Sent {
  return sent.mode === 'sandbox' ? { ...sent, mode: standIn, isSandbox: true } : sent;
}

const withOwnMode = (sent: unknown): unknown =>
  (sent as { isSandbox?: unknown } | null)?.isSandbox === true ? { ...(sent as object), mode: 'sandbox' } : sent;

/** A new field of `Agent` is dropped until it is listed here. */
export const peerAgentFields = agentSchema
  .pick({
    provider: true,
    view: true,
    cwd: true,
    activity: true,
    sessionId: true,
    model: true,
    effort: true,
    mode: true,
    pid: true,
    exitCode: true,
    parent: true,
    role: true,
    team: true,
    sharesWith: true,
    account: true,
    spent: true,
    context: true,
    queued: true,
    queuedReason: true,
    isQueuePaused: true,
    unread: true,
    isMuted: true,
    unavailable: true,
  })
  .extend({
    id,
    name: nameSchema,
    // Release 0.1.0 sends none.
    title: z.string().max(200).catch(''),
    verdict: verdictSchema.optional().catch(undefined),
    repair: repairSchema.optional().catch(undefined),
    workspaceId: id,
    status,
    since: time,
    heardAt: time,
    createdAt: time,
    git: git.optional(),
    can: abilitiesSchema
      .pick({ steer: true })
      .transform(({ steer }) => ({ steer, images: false, fork: false, compact: false, review: false })),
    queue: z.array(agentSchema.shape.queue.element.omit({ isHeld: true })),
    requests: z.array(request),
    lastTurn: lastTurn.optional(),
    problem: errorDataSchema.extend({ code: z.string().transform((code) => code as ErrorCode) }).optional(),
  }) satisfies z.ZodType<Agent>;

export const peerAgentSchema = z.preprocess(withOwnMode, peerAgentFields);

/**
 * An older host refuses an agent with an outcome that it does not know, so `unknown` is sent as a marked failure. It
 * shows a sandboxed agent with no mode.
 */
export function toWire<Sent extends Pick<Agent, 'lastTurn' | 'mode'>>(given: Sent): Sent {
  const agent = withWireMode(given);
  if (agent.lastTurn?.outcome !== 'unknown') return agent;
  const failure = { kind: 'other', message: 'Muster could not read how its turn ended.' };
  return { ...agent, lastTurn: { ...agent.lastTurn, outcome: 'failed', failure, isUnknown: true } };
}

/** An older host takes an agent with no mode for one that asks, so with `ask` it knows that it may send to those. */
export const accessToWire = (access: Access): Access => withWireMode(access, 'ask');

const access = accessSchema.extend({
  may: z.array(z.string()).transform((all) => PEER_PERMISSIONS.filter((permission) => all.includes(permission))),
});

const heartbeatMs = z.number().min(100).max(600_000).default(5000);

export const hostPresenceSchema = presenceSchema.extend({
  instance: id,
  revision: z.number().int(),
  heartbeatMs,
  publicKey: z.string().refine(isPublicKey).optional().catch(undefined),
  agents: z.array(peerAgentSchema).max(1000).optional(),
  removed: z.array(id).optional(),
  workspaces: z.array(peerWorkspaceSchema.extend({ id, repository })).optional(),
  access: z.record(z.string(), z.preprocess(withOwnMode, access)).optional(),
  notices: z
    .array(noticeSchema.omit({ agentName: true }).extend({ agentId: id, failure: failure.optional() }))
    .optional(),
});

export const guestPresenceSchema = z.object({
  status: status.default('unknown'),
  activity: z.string().max(200).optional(),
  role: handleSchema.optional(),
  heartbeatMs,
});
export type GuestPresence = z.output<typeof guestPresenceSchema>;

export const leavingSchema = z.object({ isLeaving: z.literal(true) });
