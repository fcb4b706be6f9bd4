// How another member's agents look on this host's roster.
import { at, isRemote, splitAddress } from '../../../../shared/contract/address';
import type { Agent, Notice } from '../../../../shared/contract/agents/schemas';
import type { GuestPresence } from './payloads';
import { nameAndStatus } from './visibility';

/** The address of a peer's agent or user. A guest has only one address, its own. */
export const addressOf = (peer: string, local: string): string => (isRemote(peer) ? peer : at(local, peer));

/** Adds `@host` to each of the agent's names and ids. */
export function withHost(agent: Agent, host: string): Agent {
  const { id, name, workspaceId, parent, team, sharesWith } = agent;
  const onHost = (local: string): string => at(local, host);
  return {
    ...agent,
    host,
    id: onHost(id),
    name: onHost(name),
    title: agent.title && agent.title !== name ? agent.title : onHost(name),
    workspaceId: onHost(workspaceId),
    parent: parent && onHost(parent),
    team: team && { ...team, family: onHost(team.family) },
    sharesWith: sharesWith.map(onHost),
  };
}

/** An agent of an offline host. Its last status may be out of date, and its requests cannot be answered. */
export const asStale = (agent: Agent, since: number): Agent => ({
  ...agent,
  status: 'unknown',
  since,
  requests: [],
  stale: { status: agent.status },
});

export function guestAgent(
  peer: string,
  { status, activity, role }: Omit<GuestPresence, 'heartbeatMs'>,
  before: Agent | undefined,
): Agent {
  const { local: name } = splitAddress(peer);
  const since = before?.status === status ? before.since : Date.now();
  const bare = nameAndStatus({ id: name, name, status, since });
  return {
    ...bare,
    title: name,
    provider: 'guest',
    workspaceId: name,
    activity,
    role,
    createdAt: before?.createdAt ?? since,
  };
}

/** The notice that this host missed while it, or the agent's host, was offline. */
export function missedNotice(before: Agent | undefined, now: Agent): Omit<Notice, 'agentName'> | undefined {
  const { id: agentId, lastTurn, unread, isMuted, verdict } = now;
  if (!before || isMuted) return undefined;
  const request = now.requests.find(({ id }) => !before.requests.some((known) => known.id === id));
  if (request) return { agentId, kind: 'request', text: request.summary };
  if (!unread || !lastTurn || lastTurn.at === before.lastTurn?.at) return undefined;
  const { failure, summary = '' } = lastTurn;
  return failure
    ? { agentId, kind: 'failed', text: failure.message, failure }
    : { agentId, kind: 'done', text: summary, verdict: verdict && { state: verdict.state, summary: verdict.summary } };
}
