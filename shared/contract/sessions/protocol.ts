// What a client and its session on the host say to each other.
import { z } from 'zod';
import type { HostEvent } from '../events';
import type { HostSnapshot } from '../snapshot';
import type { AgentDelta } from './agent-delta';
import type { LiveDelta } from './schemas';

/** The most agents that a session can have in front, and the most that it can follow. */
export const MAX_SESSION_AGENTS = 64;

const agentId = z.string().max(1000);

/** A client that cannot apply a delta subscribes or follows again, and then starts afresh. */
export const sessionRequestSchema = z.discriminatedUnion('type', [
  /** Asks for a snapshot, and then for every change to it. */
  z.object({ type: z.literal('subscribe') }),
  /** Asks for the notifications that the user should see. */
  z.object({ type: z.literal('show-notifications') }),
  /** Asks for changes to an agent's rows and live text. Read `transcript.page` afterwards for what it has already. */
  z.object({ type: z.literal('follow'), agentId }),
  z.object({ type: z.literal('unfollow'), agentId }),
  /** The agents on the client's screen. They stay awake. While it has the focus they count as read, and do not notify. */
  z.object({ type: z.literal('front'), agentIds: z.array(agentId).max(MAX_SESSION_AGENTS) }),
  z.object({ type: z.literal('focus'), hasFocus: z.boolean() }),
]);
export type SessionRequest = z.output<typeof sessionRequestSchema>;

/** `agent` comes only for an agent that the client does not have yet. */
export type SessionEvent =
  | Exclude<HostEvent, { type: 'live' }>
  /** Replaces all that the client has. It also comes when the host halts, and when it works again. */
  | { type: 'snapshot'; snapshot: HostSnapshot }
  | ({ type: 'agent-delta'; agentId: string } & AgentDelta)
  /** The first one after `follow` has all of the text, so it does not depend on the page that the client has read. */
  | { type: 'live-delta'; agentId: string; delta: LiveDelta };
