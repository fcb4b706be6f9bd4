// Why a task waits, and what would move it on.
import { quote } from 'shell-quote';
import type { Task } from '../../../shared/contract/teams/schemas';
import type { Supervisor } from '../../agents/supervisor';
import type { StoredTask } from './board';
import type { Teams } from './teams';

type Waiting = Pick<Task, 'reason' | 'stoppedAgent'>;

function stopOf({ record: { state, problem } }: Supervisor): string {
  const { outcome, failure } = state.lastTurn ?? {};
  if (failure?.kind === 'guard') return 'was stopped by a guard';
  if (failure?.kind === 'quota') return 'has reached a usage limit';
  if (problem || failure) return 'has failed';
  return state.phase === 'running' && outcome === 'interrupted' ? 'was interrupted' : 'has stopped';
}

/** Nothing for an agent that will come free by itself. */
function obstacleOf(agent: Supervisor): Waiting | undefined {
  const { name, member, isQueuePaused } = agent.record;
  if (member.heldBy) return { reason: `${name} was paused by a guard. Answer the request in the inbox` };
  if (agent.requests.length > 0 || agent.status === 'blocked')
    return { reason: `${name} waits for the user's answer in the inbox` };
  if (!member.isSidelined && !isQueuePaused && agent.status !== 'exited') return undefined;
  const wayOn = `It takes tasks again after \`muster resume ${quote([name])}\` or a message`;
  return { reason: `${name} ${stopOf(agent)}. ${wayOn}`, stoppedAgent: name };
}

function whyHeld({ roster, afar }: Teams, { peer, holderId }: StoredTask): string | undefined {
  if (peer) return afar?.queues.isOnline(peer) ? undefined : `${peer} is offline`;
  const holder = roster.get(holderId);
  if (holder?.record.member.heldBy) return obstacleOf(holder)?.reason;
  if (!holder?.record.member.unfinished || holder.isBusy) return undefined;
  const wayOn =
    'It keeps the task, and goes on after a message or a hand-over. Stop it to give the task to another agent';
  return `${holder.record.name} ${stopOf(holder)}. ${wayOn}`;
}

function whyNoAgent({ scopes }: Teams, { workspaceId }: StoredTask, elsewhere: Supervisor | undefined): string {
  const workspace = scopes.nameOf(workspaceId);
  if (workspaceId && !workspace) return 'Its workspace was removed';
  if (!elsewhere) return 'No agent has this role';
  const command = `muster arrange ${quote([elsewhere.record.name])} --all-workspaces`;
  return `No agent in ${workspace} has this role. Start one there, or share one with \`${command}\``;
}

export function whyWaiting(teams: Teams, task: StoredTask): Waiting {
  const { board, scopes, pauses, policies, afar } = teams;
  if (task.state !== 'open') return { reason: task.state === 'held' ? whyHeld(teams, task) : undefined };
  if (pauses.isPaused) return { reason: 'Everything is paused' };
  const withRole = board.withRole(task.role);
  const inScope = withRole.filter((agent) => scopes.includes(task, agent));
  const asksMesh = board.mayLeaveFamily(task) && (task.offer !== undefined || inScope.length === 0);
  const onMesh = asksMesh ? afar?.queues.reason(task, task.offer !== undefined) : undefined;
  if (onMesh) return { reason: onMesh };
  const elsewhere = withRole.find((agent) => !policies.isClosed(agent));
  if (inScope.length === 0) return { reason: whyNoAgent(teams, task, elsewhere) };
  const others = inScope.filter(({ record }) => record.id !== task.asker?.id);
  if (others.length === 0) return { reason: `Only ${task.from}, who added it, has this role` };
  const obstacles = others.filter((agent) => board.reaches(task, agent)).map(obstacleOf);
  if (obstacles.length === 0)
    return { reason: `The policy keeps it in the family of ${task.from}, where no agent has this role` };
  return (!obstacles.includes(undefined) && obstacles[0]) || { reason: 'No agent of this role is free' };
}
