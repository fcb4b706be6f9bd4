import { quote } from 'shell-quote';
import type { Scope, Task } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { AgentActor } from '../actor';
import type { Confinement } from '../confinement';
import type { Members } from '../members';
import { carriedBy, nextHops } from '../messages/reply-targets';
import type { Policies } from '../policies';
import type { MeshLink, RemoteOffer } from '../remote-teams';
import { ambiguousWorkspace, type Scopes } from '../scopes';
import { isQueuedFor } from './task-message';
import type { StoredTask } from './task-store';

type Waiting = Pick<Task, 'reason' | 'stoppedAgent'>;

function describeStop({ record: { name, state, problem } }: AgentHandle): string {
  const { outcome, failure } = state.lastTurn ?? {};
  if (failure?.kind === 'guard') return `${name} was stopped by a guard`;
  if (failure?.kind === 'quota') return `${name} has reached a usage limit`;
  if (problem || failure) return `${name} has failed`;
  return `${name} ${state.phase === 'running' && outcome === 'interrupted' ? 'was interrupted' : 'has stopped'}`;
}

interface EligibilityDeps {
  confinement: Confinement;
  members: Members;
  policies: Policies;
  scopes: Scopes;
  meshLink: MeshLink;
}

/** Which agents may see and take a task, and why none has taken it. */
export class Eligibility {
  private readonly deps: EligibilityDeps;

  constructor(deps: EligibilityDeps) {
    this.deps = deps;
  }

  maySee(agent: AgentHandle, task: StoredTask): boolean {
    const { members, policies, scopes } = this.deps;
    const { asker, remote, from } = task;
    if (task.holderId !== agent.record.id && !scopes.includes(task, agent)) return false;
    if (remote) return policies.acceptsFromPeer(agent, remote.owner, from);
    if (!asker || asker.family === members.familyIdOf(agent)) return true;
    return !policies.isClosed(agent) && this.mayLeaveFamily(task);
  }

  /** An agent never gets a task that it added, since it waits for the result. */
  mayTake(agent: AgentHandle, task: StoredTask): boolean {
    const { members, confinement } = this.deps;
    const { state, role, asker } = task;
    if (state !== 'open' || role !== members.get(agent).role || asker?.id === agent.record.id) return false;
    return confinement.isWithin(agent, asker?.reach) && this.maySee(agent, task);
  }

  /** For a task that another host offers. */
  mayClaim(agent: AgentHandle, offer: RemoteOffer): boolean {
    const { policies, scopes } = this.deps;
    return scopes.includes(offer, agent) && policies.acceptsFromPeer(agent, offer.owner, offer.from);
  }

  /** No sandbox of this host confines an agent on another. */
  mayLeaveHost(task: StoredTask): boolean {
    return !task.asker?.reach && this.mayLeaveFamily(task);
  }

  /** The workspace of a new task. `given` is as `Scopes.workspaceOf` returns it. */
  scopeFor(role: string, given: string | null | undefined): Scope {
    const { members, scopes, meshLink } = this.deps;
    const scope = scopes.choose(given, members.withRole(role));
    const repositories =
      scope.workspaceId || given === null ? [] : (meshLink.current?.tasks.repositoriesOf(role) ?? []);
    if (repositories.length > 1) throw ambiguousWorkspace(repositories);
    return scope;
  }

  /** Throws unless the agent may add the task. Its policy applies if only agents outside its family have the role. */
  checkAsker(actor: AgentActor, role: string, text: string, scope: Scope): StoredTask['asker'] {
    const { members, policies, scopes, meshLink, confinement } = this.deps;
    const { self } = actor;
    const reach = confinement.reachOf(self);
    const local = members
      .withRole(role)
      .filter((agent) => agent !== self && scopes.includes(scope, agent) && confinement.isWithin(agent, reach));
    const names = [
      ...local.map(({ record }) => record.name),
      ...(reach ? [] : (meshLink.current?.tasks.holdersOf(role, scope) ?? [])),
    ];
    const isForOutsiders = names.length > 0 && !local.some((agent) => members.areRelated(self, agent));
    if (isForOutsiders)
      policies.require(actor, 'messaging', {
        subject: `task ${role}`,
        title: `Wants to add a task for the role ${role}`,
        summary: text,
        detail: `It would go outside its family, to ${listed(names)}`,
      });
    return {
      id: self.record.id,
      family: members.familyIdOf(self),
      isApproved: isForOutsiders && policies.of(self).messaging !== 'open',
      reach,
      pendingReplies: carriedBy(members.get(self), actor),
      hops: nextHops(members.get(self)),
    };
  }

  /** Why a task waits, and what the user can do about it. */
  waitingReason(task: StoredTask): Waiting {
    const { members, scopes, meshLink, confinement } = this.deps;
    if (task.state !== 'open') return { reason: task.state === 'held' ? this.whyHolderWaits(task) : undefined };
    if (members.areAllPaused) return { reason: 'Everything is paused' };
    const inScope = members.withRole(task.role).filter((agent) => scopes.includes(task, agent));
    const isOffered = task.offer !== undefined;
    const isForMesh = this.mayLeaveHost(task) && (isOffered || inScope.length === 0);
    const onMesh = isForMesh ? meshLink.current?.tasks.waitingReason(task, isOffered) : undefined;
    if (onMesh) return { reason: onMesh };
    if (inScope.length === 0) return { reason: this.whyNoAgent(task) };
    const others = inScope.filter(({ record }) => record.id !== task.asker?.id);
    if (others.length === 0) return { reason: `Only ${task.from}, who added it, has this role` };
    const confined = others.filter((agent) => confinement.isWithin(agent, task.asker?.reach));
    if (confined.length === 0)
      return { reason: `Every agent of this role is outside the sandbox of ${task.from}. Start a sandboxed one` };
    const obstacles = confined.filter((agent) => this.maySee(agent, task)).map((agent) => this.obstacleOf(agent));
    if (obstacles.length === 0)
      return { reason: `The policy keeps it in the family of ${task.from}, where no agent has this role` };
    return (!obstacles.includes(undefined) && obstacles[0]) || { reason: 'No agent of this role is free' };
  }

  private mayLeaveFamily({ asker }: StoredTask): boolean {
    const { members, policies } = this.deps;
    const agent = members.byId(asker?.id);
    const level = agent ? policies.of(agent).messaging : 'closed';
    return !asker || level === 'open' || (level !== 'closed' && asker.isApproved);
  }

  private whyHolderWaits(task: StoredTask): string | undefined {
    const { members, meshLink } = this.deps;
    const { peer, holderId } = task;
    if (peer) return meshLink.current?.tasks.isOnline(peer) ? undefined : `${peer} is offline`;
    const holder = members.byId(holderId);
    if (!holder) return undefined;
    const { guardRequestId, unfinishedReplies } = members.get(holder);
    if (guardRequestId) return this.obstacleOf(holder)?.reason;
    const queued = holder.status === 'idle' && isQueuedFor(holder, task) && holder.outbox.reason;
    if (queued) return `${holder.record.name} does not have it yet. ${queued}`;
    if (!unfinishedReplies || holder.isBusy) return undefined;
    const advice =
      'It keeps the task, and continues after a message or a hand-over. Stop it to give the task to another agent';
    return `${describeStop(holder)}. ${advice}`;
  }

  private whyNoAgent({ workspaceId, role }: StoredTask): string {
    const { members, policies, scopes } = this.deps;
    const workspace = scopes.nameOf(workspaceId);
    if (workspaceId && !workspace) return 'Its workspace was removed';
    const elsewhere = members.withRole(role).find((agent) => !policies.isClosed(agent));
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
