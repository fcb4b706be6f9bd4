import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { AgentPlan } from '../../agents/record';
import type { Checkout } from '../../git/checkout';
import type { Checkouts } from '../../git/checkouts';
import { isInside } from '../../platform/real-paths';
import type { Workspaces } from '../../workspaces/workspaces';
import { goneError, isGone } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
}

/** The user's shells and agents in plan mode do not count as writers. */
export const mayWrite = ({ kind, settings }: AgentPlan): boolean => kind !== 'shell' && settings.mode !== 'plan';

export function requireNoTurn({ record: { name, kind, state }, isBusy }: AgentHandle): void {
  if (state.turn || (isBusy && kind !== 'shell'))
    throw new MusterError('in-use', `${name} is in the middle of a turn; wait for it, or interrupt it.`);
}

/** Finds the checkout that an agent works in, and the agents that work in a checkout. */
export class AgentFolders {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Undefined for a plain folder. Throws if the worktree is missing, or the workspace is not trusted. */
  async checkoutOf(agent: AgentHandle): Promise<Checkout | undefined> {
    const { worktrees, workspaces, checkouts } = this.deps;
    const { record } = agent;
    const worktree = worktrees.of(agent);
    if (worktree && isGone(worktree)) throw goneError(record.name, worktree);
    if (worktree?.stage === 'planned')
      throw new MusterError('not-found', `The worktree of ${record.name} has not been made yet.`);
    if (!worktree) await workspaces.admit(record.cwd);
    return checkouts.find(worktree?.path ?? record.cwd);
  }

  async requireCheckout(agent: AgentHandle): Promise<Checkout> {
    const { name, cwd } = agent.record;
    const checkout = await this.checkoutOf(agent);
    if (!checkout) throw new MusterError('unsupported', `${name} works in ${cwd}, which git does not track.`);
    return checkout;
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
