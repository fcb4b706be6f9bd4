import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import { needsUser } from '../../../shared/format/verdict-wording';

export interface Requester {
  agent: Agent;
  /** Absent when the agent waits at a dialog that can be answered only in its terminal. */
  request?: Request;
}

/** Identical requests share a card, and one answer. */
export interface Card {
  key: string;
  requesters: [Requester, ...Requester[]];
}

const askedAt = ({ agent, request }: Requester): number => request?.at ?? agent.since;
const idOf = ({ agent, request }: Requester): string => `${agent.id}/${request?.id ?? ''}`;

/** Requests are identical only if their host and folder match too. */
function contentOf({ agent, request }: Requester): string {
  if (!request) return agent.id;
  const { kind, summary, detail, command, questions } = request;
  return JSON.stringify([agent.host, agent.cwd, kind, summary, detail, command, questions]);
}

/** Oldest first, so that a new card never moves the buttons of the others. */
export function waitingCards(agents: Agent[]): Card[] {
  const mirrored = agents.flatMap(({ mirror, status }) => (status === 'blocked' && mirror?.tabId) || []);
  const requesters = agents.flatMap((agent): Requester[] =>
    agent.requests.length === 0 && agent.status === 'blocked' && !mirrored.includes(agent.id)
      ? [{ agent }]
      : agent.requests.map((request) => ({ agent, request })),
  );
  const groups = Map.groupBy(
    requesters.sort((a, b) => askedAt(a) - askedAt(b)),
    contentOf,
  );
  return [...groups].map(([key, same]) => ({ key, requesters: same as Card['requesters'] }));
}

/** Changes whenever the card at this index appears, gains a request or moves. */
export const positionKey = (cards: Card[], index: number): string =>
  cards
    .slice(0, index + 1)
    .flatMap(({ requesters }) => requesters.map(idOf))
    .join();

export function unreadResults(agents: Agent[], now: number): Agent[] {
  const endedAt = ({ lastTurn, since }: Agent): number => lastTurn?.at ?? since;
  return agents
    .filter(
      (agent) => agent.unread && !needsUser(agent) && agent.status !== 'working' && (agent.snoozedUntil ?? 0) <= now,
    )
    .sort((a, b) => endedAt(a) - endedAt(b));
}
