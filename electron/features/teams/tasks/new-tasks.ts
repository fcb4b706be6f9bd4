import { FROM_USER } from '../../../../shared/contract/address';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { Scope } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import { type AgentActor, keyOf, type TeamActor } from '../actor';
import type { Families } from '../families';
import type { PendingReplies } from '../messages/pending-replies';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import { ambiguousWorkspace, type Scopes } from '../scopes';
import type { Eligibility } from './eligibility';
import type { TaskDispatcher } from './task-dispatcher';
import type { StoredTask, TaskStore } from './task-store';

const MAX_LIVE = 1000;

interface NewTasksDeps {
  tasks: TaskStore;
  taskDispatcher: TaskDispatcher;
  eligibility: Eligibility;
  scopes: Scopes;
  families: Families;
  policies: Policies;
  pendingReplies: PendingReplies;
  meshLink: MeshLink;
}

/** Adds a task: chooses its workspace, and checks the policy of an agent that adds it. */
export class NewTasks {
  private readonly deps: NewTasksDeps;

  constructor(deps: NewTasksDeps) {
    this.deps = deps;
  }

  /** Returns the task's id. */
  async add(actor: TeamActor, { role, text, key: givenKey, ...wanted }: CommandParams<'task.add'>): Promise<number> {
    const { tasks, taskDispatcher, eligibility, scopes, meshLink } = this.deps;
    const { self } = actor;
    const workspaceId = await scopes.workspaceOf(actor, wanted);
    const key = keyOf(actor, givenKey);
    const known = tasks.findByKey(key);
    if (known) return known.id;
    if (tasks.live().length >= MAX_LIVE)
      throw new MusterError('invalid', `There are ${MAX_LIVE} unfinished tasks already.`);
    const scope = scopes.choose(workspaceId, eligibility.withRole(role));
    const isChosen = Boolean(scope.workspaceId) || workspaceId === null;
    const repositories = isChosen ? [] : (meshLink.current?.tasks.repositoriesOf(role) ?? []);
    if (repositories.length > 1) throw ambiguousWorkspace(repositories);
    const asker = self && this.checkAsker({ ...actor, self }, role, text, scope);
    const { id } = tasks.add({ role, text, from: self?.record.name ?? FROM_USER, asker, ...scope }, key);
    taskDispatcher.dispatch();
    return id;
  }

  /** The policy applies if only agents outside the asker's family have the role. */
  private checkAsker(actor: AgentActor, role: string, text: string, scope: Scope): StoredTask['asker'] {
    const { eligibility, scopes, families, policies, pendingReplies, meshLink } = this.deps;
    const { self } = actor;
    const local = eligibility.withRole(role).filter((agent) => agent !== self && scopes.includes(scope, agent));
    const names = [
      ...local.map(({ record }) => record.name),
      ...(meshLink.current?.tasks.holdersOf(role, scope) ?? []),
    ];
    const isForOutsiders = names.length > 0 && !local.some((agent) => families.areRelated(self, agent));
    if (isForOutsiders)
      policies.require(actor, 'messaging', {
        subject: `task ${role}`,
        title: `Wants to add a task for the role ${role}`,
        summary: text,
        detail: `It would go outside its family, to ${listed(names)}`,
      });
    return {
      id: self.record.id,
      family: families.idOf(self),
      isApproved: isForOutsiders && policies.of(self).messaging !== 'open',
      pendingReplies: pendingReplies.carriedBy(actor),
      hops: pendingReplies.nextHops(self),
    };
  }
}
