import { z } from 'zod';
import { requestSchema } from '../../../shared/contract/agents/turns';
import { DEFAULT_CHANNEL, LIMITS } from '../../../shared/contract/teams/constants';
import { limitsSchema, talliesSchema } from '../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../agents/handle';
import { replyTargetSchema } from '../../agents/outbox-entry';

const replyTargetsSchema = z.array(replyTargetSchema);

/** What Muster does once the user has answered a request. */
const requestActionSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), name: z.string(), input: z.unknown().optional(), subject: z.string() }),
  z.object({ type: z.literal('question') }),
  z.object({ type: z.literal('guard'), limit: z.enum(LIMITS), isFamily: z.boolean().optional() }),
]);
export type RequestAction = z.infer<typeof requestActionSchema>;

/** A request to the user from Muster, and not from a provider. It outlasts the turn, the launch and the host. */
const userRequestSchema = z.object({
  request: requestSchema,
  action: requestActionSchema,
  /** The agent's pending replies when the request was made. */
  replyTo: replyTargetsSchema,
});
export type UserRequest = z.infer<typeof userRequestSchema>;

/** What the user or a parent has chosen. A fork and a restored agent keep it. */
const membershipSchema = z.object({
  /** The id of its first ancestor, or of its team. Without it, the agent heads a family of its own. */
  family: z.string().optional(),
  team: z.string().optional(),
  role: z.string().optional(),
  channels: z.array(z.string()),
  publish: z.array(z.string()),
  limits: limitsSchema,
  familyLimits: talliesSchema,
  /** Read it with `readPolicy`, which treats anything unreadable as closed. */
  policy: z.unknown().optional(),
  isDetached: z.boolean().optional(),
  allWorkspaces: z.boolean().optional(),
});
export type Membership = z.infer<typeof membershipSchema>;

const turnSchema = z.object({
  /** Who gets the last words of this turn. */
  pendingReplies: replyTargetsSchema,
  hops: z.number(),
  /** It has used a tool other than Muster's own. */
  hasWorked: z.boolean().optional(),
  /** It has called `no_reply`. */
  isSilent: z.boolean().optional(),
  /** The user has written in this turn, or waits for its reply. */
  isForUser: z.boolean().optional(),
  /** Its last message or post. The same text is not sent there again when the turn ends. */
  lastSent: z.object({ to: z.string(), digest: z.string() }).optional(),
});
export type MemberTurn = z.infer<typeof turnSchema>;

export const memberSchema = membershipSchema.extend({
  /** By channel, the number of the last post that it does not need: one that it has had, or from before it joined. */
  cursors: z.record(z.string(), z.number()),
  turn: turnSchema,
  activity: z.string().optional(),
  requests: z.array(userRequestSchema),
  /** Calls that the user allowed during a pause. They are made when the pause ends. */
  approvedCalls: z.array(userRequestSchema).optional(),
  /** What the user has allowed until the agent stops. */
  allowedSubjects: z.array(z.string()),
  /** It was stopped or interrupted, or has failed. It gets no task, and an answer does not wake it. */
  needsResume: z.boolean().optional(),
  /** A guard holds it until the user answers this request, which may be a relative's. */
  guardRequestId: z.string().optional(),
  /** A pause or a guard is ending its turn. `pendingReplies` is set once that turn has ended. */
  pausedTurn: z
    .object({
      pendingReplies: replyTargetsSchema.optional(),
      /** A later turn, which the user started during the pause, is being ended too. */
      isEndingAgain: z.boolean().optional(),
    })
    .optional(),
  /** A usage limit, a change of view or a hand-over stopped its work. The turn that continues it sends these replies. */
  unfinishedReplies: replyTargetsSchema.optional(),
  /** What it has used since the user last let it go past a limit of its own. */
  spent: talliesSchema,
  /** Its share of what counts for its family's limits. Without it, that is the same as `spent`. */
  familySpent: talliesSchema.optional(),
  /** What it has used since the user last wrote to it. */
  unattended: talliesSchema,
  /** What the user has been told that its cost limit cannot count. */
  costWarnings: z.array(z.string()).optional(),
});
export type TeamMember = z.infer<typeof memberSchema>;

export const NO_TURN: MemberTurn = { pendingReplies: [], hops: 0 };

export function newMember(given: Partial<Membership>, lastPostSeq: number): TeamMember {
  const { channels = [DEFAULT_CHANNEL], publish = channels, limits = {}, familyLimits = {} } = given;
  const { family, team, role, policy, isDetached, allWorkspaces } = given;
  return {
    family,
    team,
    role,
    channels,
    publish,
    limits,
    familyLimits,
    policy,
    isDetached,
    allWorkspaces,
    cursors: Object.fromEntries(channels.map((channel) => [channel, lastPostSeq])),
    turn: NO_TURN,
    requests: [],
    allowedSubjects: [],
    spent: {},
    unattended: {},
  };
}

/** Shells and mirrors take no part in a team. */
export const isTeammate = ({ record }: AgentHandle): boolean => record.kind === 'agent';
