import { MusterError } from '../../../shared/contract/errors';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { AgentPlan } from '../../agents/record';
import type { Checkout } from '../../git/checkout';
import type { Checkouts } from '../../git/checkouts';
import type { Repository } from '../../git/repository';
import { isInside } from '../../platform/real-paths';
import type { Workspaces } from '../../workspaces/workspaces';
import type { FolderEnvironment } from './environments';
import { environmentOf } from './environments';
import type { SourceRepositories } from './repositories';
import type { Worktree } from './worktree';
import { goneError, isGone } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
}

/** The user's shells and agents that only plan or read do not count as writers. */
export const mayWrite = ({ kind, settings }: AgentPlan): boolean =>
  kind !== 'shell' && settings.mode !== 'plan' && !settings.isReadOnly;

export function requireNoTurn({ record: { name, kind, state }, isBusy }: AgentHandle): void {
  if (state.turn || (isBusy && kind !== 'shell'))
    throw new MusterError('in-use', `${name} is in the middle of a turn; wait for it, or interrupt it.`);
}

/** The files that one agent works on: a worktree, the user's own checkout, or a plain folder. It caches nothing. */
export class WorkingCopy {
  readonly agent: AgentHandle;
  /** Says that its files may have changed, so that its git status is refreshed soon. */
  readonly markChanged: () => void;
  private readonly deps: Deps;

  constructor(agent: AgentHandle, markChanged: () => void, deps: Deps) {
    this.agent = agent;
    this.markChanged = markChanged;
    this.deps = deps;
  }

  /** The agent's name. */
  get name(): string {
    return this.agent.record.name;
  }

  /** Undefined for an agent that works in place. */
  get worktree(): Worktree | undefined {
    return this.deps.worktrees.of(this.agent);
  }

  get workspace(): Workspace {
    return this.deps.workspaces.get(this.agent.record.workspaceId);
  }

  requireWorktree(): Worktree {
    const { worktree, name, agent } = this;
    if (worktree) return worktree;
    throw new MusterError('unsupported', `${name} works in place, so its changes are in ${agent.record.cwd} already.`);
  }

  /** Undefined for a plain folder. Throws if the worktree is missing, or the workspace is not trusted. */
  async findCheckout(): Promise<Checkout | undefined> {
    const { workspaces, checkouts } = this.deps;
    const { worktree, name, agent } = this;
    if (worktree && isGone(worktree)) throw goneError(name, worktree);
    if (worktree?.stage === 'planned')
      throw new MusterError('not-found', `The worktree of ${name} has not been made yet.`);
    if (!worktree) await workspaces.admit(agent.record.cwd);
    return checkouts.find(worktree?.path ?? agent.record.cwd);
  }

  async checkout(): Promise<Checkout> {
    const { name, cwd } = this.agent.record;
    const checkout = await this.findCheckout();
    if (!checkout) throw new MusterError('unsupported', `${name} works in ${cwd}, which git does not track.`);
    return checkout;
  }

  /** The user's own checkout of the repository. */
  repository(): Promise<Repository> {
    const { worktree } = this;
    return worktree ? this.deps.repositories.require(worktree) : this.checkout();
  }

  /** What a process gets in one of its folders. */
  environmentIn(cwd: string): FolderEnvironment {
    return environmentOf(this.deps.worktrees, this.deps.workspaces, cwd);
  }

  /** The agents and shells in its worktree. Without a worktree, only its own agent. */
  occupants(): AgentHandle[] {
    const { worktree } = this;
    return worktree ? this.agentsIn(worktree.path).filter(({ record }) => record.kind !== 'mirror') : [this.agent];
  }

  /** The agents, shells and mirrors in a checkout. */
  agentsIn(root: string): AgentHandle[] {
    const { agents, worktrees } = this.deps;
    const isInRoot = (cwd: string): boolean =>
      cwd.startsWith(root) && isInside(root, cwd) && (worktrees.containing(cwd)?.path ?? root) === root;
    return agents.all().filter(({ record }) => isInRoot(record.cwd));
  }

  /** Those of them that are in a turn and may write. */
  writersIn(root: string, { withMirrors = false } = {}): AgentHandle[] {
    return this.agentsIn(root).filter(
      ({ isBusy, record }) => isBusy && (record.kind === 'mirror' ? withMirrors : mayWrite(record)),
    );
  }
}

export class WorkingCopies {
  private readonly deps: Deps;
  private readonly listeners: ((agent: AgentHandle) => void)[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
  }

  of(agent: AgentHandle): WorkingCopy {
    const markChanged = (): void => {
      for (const listener of this.listeners) listener(agent);
    };
    return new WorkingCopy(agent, markChanged, this.deps);
  }

  /** By its agent's name or id. Throws `not-found`. */
  find(nameOrId: string): WorkingCopy {
    return this.of(this.deps.agents.find(nameOrId));
  }

  /** Those of agents and shells. Muster does not look after a mirror's files. */
  all(): WorkingCopy[] {
    return this.deps.agents.all().flatMap((agent) => (agent.record.kind === 'mirror' ? [] : this.of(agent)));
  }

  onChanged(listener: (agent: AgentHandle) => void): void {
    this.listeners.push(listener);
  }
}
