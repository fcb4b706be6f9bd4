import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';

export interface Asker {
  agent: Agent;
  /** Absent for a dialog that only its terminal can answer. */
  request?: Request;
}

/** Identical requests share a card, and one answer. */
export interface Card {
  key: string;
  askers: [Asker, ...Asker[]];
}

const askedAt = ({ agent, request }: Asker): number => request?.at ?? agent.since;
const idOf = ({ agent, request }: Asker): string => `${agent.id}/${request?.id ?? ''}`;

/** The same words mean the same only in the same folder. */
function contentOf({ agent, request }: Asker): string {
  if (!request) return agent.id;
  const { kind, summary, detail, command, questions } = request;
  return JSON.stringify([agent.host, agent.cwd, kind, summary, detail, command, questions]);
}

/** Oldest first, so that a new one never moves a button. */
export function waitingCards(agents: Agent[]): Card[] {
  const mirrored = agents.flatMap(({ mirror, status }) => (status === 'blocked' && mirror?.tabId) || []);
  const askers = agents.flatMap((agent): Asker[] =>
    agent.requests.length === 0 && agent.status === 'blocked' && !mirrored.includes(agent.id)
      ? [{ agent }]
      : agent.requests.map((request) => ({ agent, request })),
  );
  const groups = Map.groupBy(
    askers.sort((a, b) => askedAt(a) - askedAt(b)),
    contentOf,
  );
  return [...groups].map(([key, same]) => ({ key, askers: same as Card['askers'] }));
}

/** Changes whenever the card at this index appears, gains a request or moves. */
export const placeOf = (cards: Card[], index: number): string =>
  cards
    .slice(0, index + 1)
    .flatMap(({ askers }) => askers.map(idOf))
    .join();

export function unreadResults(agents: Agent[], now: number): Agent[] {
  const endedAt = ({ lastTurn, since }: Agent): number => lastTurn?.at ?? since;
  return agents
    .filter(
      ({ unread, status, snoozedUntil = 0 }) =>
        unread && status !== 'blocked' && status !== 'working' && snoozedUntil <= now,
    )
    .sort((a, b) => endedAt(a) - endedAt(b));
}
