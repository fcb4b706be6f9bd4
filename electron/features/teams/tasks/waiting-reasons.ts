import { quote } from 'shell-quote';
import type { Task } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import type { Members } from '../member';
import type { PauseState } from '../pause-state';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { Scopes } from '../scopes';
import type { Eligibility } from './eligibility';
import type { StoredTask } from './task-store';

type Waiting = Pick<Task, 'reason' | 'stoppedAgent'>;

function describeStop({ record: { name, state, problem } }: AgentHandle): string {
  const { outcome, failure } = state.lastTurn ?? {};
  if (failure?.kind === 'guard') return `${name} was stopped by a guard`;
  if (failure?.kind === 'quota') return `${name} has reached a usage limit`;
  if (problem || failure) return `${name} has failed`;
  return `${name} ${state.phase === 'running' && outcome === 'interrupted' ? 'was interrupted' : 'has stopped'}`;
}

interface WaitingReasonsDeps {
  members: Members;
  eligibility: Eligibility;
  scopes: Scopes;
  policies: Policies;
  pauseState: PauseState;
  meshLink: MeshLink;
}

/** Says why a task waits, and what the user can do about it. */
export class WaitingReasons {
  private readonly deps: WaitingReasonsDeps;

  constructor(deps: WaitingReasonsDeps) {
    this.deps = deps;
  }

  of(task: StoredTask): Waiting {
    const { eligibility, scopes, pauseState, meshLink } = this.deps;
    if (task.state !== 'open') return { reason: task.state === 'held' ? this.ofHeld(task) : undefined };
    if (pauseState.isPaused) return { reason: 'Everything is paused' };
    const inScope = eligibility.withRole(task.role).filter((agent) => scopes.includes(task, agent));
    const isOffered = task.offer !== undefined;
    const isForMesh = eligibility.mayLeaveFamily(task) && (isOffered || inScope.length === 0);
    const onMesh = isForMesh ? meshLink.current?.tasks.waitingReason(task, isOffered) : undefined;
    if (onMesh) return { reason: onMesh };
    if (inScope.length === 0) return { reason: this.ofNoAgent(task) };
    const others = inScope.filter(({ record }) => record.id !== task.asker?.id);
    if (others.length === 0) return { reason: `Only ${task.from}, who added it, has this role` };
    const obstacles = others.filter((agent) => eligibility.maySee(agent, task)).map((agent) => this.obstacleOf(agent));
    if (obstacles.length === 0)
      return { reason: `The policy keeps it in the family of ${task.from}, where no agent has this role` };
    return (!obstacles.includes(undefined) && obstacles[0]) || { reason: 'No agent of this role is free' };
  }

  private ofHeld({ peer, holderId }: StoredTask): string | undefined {
    const { members, meshLink } = this.deps;
    if (peer) return meshLink.current?.tasks.isOnline(peer) ? undefined : `${peer} is offline`;
    const holder = members.all().find(({ record }) => record.id === holderId);
    if (!holder) return undefined;
    const { guardRequestId, unfinishedReplies } = members.get(holder);
    if (guardRequestId) return this.obstacleOf(holder)?.reason;
    if (!unfinishedReplies || holder.isBusy) return undefined;
    const advice =
      'It keeps the task, and continues after a message or a hand-over. Stop it to give the task to another agent';
    return `${describeStop(holder)}. ${advice}`;
  }

  private ofNoAgent({ workspaceId, role }: StoredTask): string {
    const { scopes, eligibility, policies } = this.deps;
    const workspace = scopes.nameOf(workspaceId);
    if (workspaceId && !workspace) return 'Its workspace was removed';
    const elsewhere = eligibility.withRole(role).find((agent) => !policies.isClosed(agent));
    if (!elsewhere) return 'No agent has this role';
    const command = `muster arrange ${quote([elsewhere.record.name])} --all-workspaces`;
    return `No agent in ${workspace} has this role. Start one there, or share one with \`${command}\``;
  }

  /** Undefined for an agent that will become free by itself. */
  private obstacleOf(agent: AgentHandle): Waiting | undefined {
    const { name } = agent.record;
    const { guardRequestId, needsResume } = this.deps.members.get(agent);
    if (guardRequestId) return { reason: `${name} was paused by a guard. Answer the request in the inbox` };
    if (agent.requests.length > 0 || agent.status === 'blocked')
      return { reason: `${name} waits for the user's answer in the inbox` };
    if (!needsResume && !agent.outbox.isPaused && agent.status !== 'exited') return undefined;
    const advice = `It takes tasks again after \`muster resume ${quote([name])}\` or a message`;
    return { reason: `${describeStop(agent)}. ${advice}`, stoppedAgent: name };
  }
}
