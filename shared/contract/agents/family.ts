import { isRunning } from './constants';
import type { Agent } from './schemas';

/** Each agent is followed by those that it started. */
export function inFamilies(agents: Agent[]): { agent: Agent; depth: number }[] {
  const family = (agent: Agent, depth: number): ReturnType<typeof inFamilies> => [
    { agent, depth },
    ...agents.filter(({ parent }) => parent === agent.name).flatMap((child) => family(child, depth + 1)),
  ];
  return agents.filter(({ parent }) => !agents.some(({ name }) => name === parent)).flatMap((head) => family(head, 0));
}

/** Those below an agent that do not outlive it. */
export function dependantsOf({ name }: Agent, agents: Agent[]): Agent[] {
  const children = agents.filter(({ parent, team }) => parent === name && team && !team.isDetached);
  return children.flatMap((child) => [child, ...dependantsOf(child, agents)]);
}

/** The running agents that stop with this one's family: its dependants, and for a head of a team, the other heads and theirs. */
export function stoppedWith(agent: Agent, agents: Agent[]): Agent[] {
  const isHead = ({ parent, team }: Agent): boolean => !parent && team !== undefined && !team.isDetached;
  const others = agents.filter((other) => other.id !== agent.id && other.team?.family === agent.team?.family);
  const heads = isHead(agent) ? others.filter(isHead) : [];
  return [...heads, ...[agent, ...heads].flatMap((head) => dependantsOf(head, agents))].filter(({ status }) =>
    isRunning(status),
  );
}
