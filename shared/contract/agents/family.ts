import { isRunning } from './constants';
import type { Agent } from './schemas';

/** Orders agents as a tree: each is followed by the agents that it started. */
export function inFamilies(agents: Agent[]): { agent: Agent; depth: number }[] {
  const childrenOf = new Map<string | undefined, Agent[]>(agents.map(({ name }) => [name, []]));
  const roots: Agent[] = [];
  for (const agent of agents) (childrenOf.get(agent.parent) ?? roots).push(agent);
  const family = (agent: Agent, depth: number): ReturnType<typeof inFamilies> => [
    { agent, depth },
    ...(childrenOf.get(agent.name) ?? []).flatMap((child) => family(child, depth + 1)),
  ];
  return roots.flatMap((root) => family(root, 0));
}

/** An agent's descendants that stop when it is removed, because they are not detached. */
export function dependantsOf({ name }: Agent, agents: Agent[]): Agent[] {
  const children = agents.filter(({ parent, team }) => parent === name && team && !team.isDetached);
  return children.flatMap((child) => [child, ...dependantsOf(child, agents)]);
}

/** The agent's dependants, and if it has no parent, the rest of its team. */
export function dependantsAndTeamOf(agent: Agent, agents: Agent[]): Agent[] {
  const isHead = ({ parent, team }: Agent): boolean => !parent && team !== undefined && !team.isDetached;
  const others = agents.filter((other) => other.id !== agent.id && other.team?.family === agent.team?.family);
  const heads = isHead(agent) ? others.filter(isHead) : [];
  return [...heads, ...[agent, ...heads].flatMap((head) => dependantsOf(head, agents))];
}

/** The running agents that `stop --family` also stops. */
export const stoppedWith = (agent: Agent, agents: Agent[]): Agent[] =>
  dependantsAndTeamOf(agent, agents).filter(({ status }) => isRunning(status));
