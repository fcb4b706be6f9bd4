import { MusterError } from '../../../shared/contract/errors';
import { needsLaunch } from '../../../shared/contract/sandbox/constants';
import type { Allowance, Refusal, WorkspaceAllowance } from '../../../shared/contract/sandbox/schemas';
import { accessText } from '../../../shared/format/sandbox-wording';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { InstalledClis } from '../../providers/installed';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import { type AllowanceStore, isSame } from './allowance-store';
import { normalized, prepareAllowance } from './allowance-targets';
import { updateNetworks } from './live-network';
import { isSandboxed, type RefusalLog } from './refusal-log';
import type { Sandboxes } from './sandboxes';

const MAX_ALLOWANCES = 500;

interface Deps {
  home: string;
  store: Store;
  agents: Agents;
  lifetime: Lifetime;
  installed: InstalledClis;
  workspaces: Workspaces;
  sandboxes: Sandboxes;
  allowances: AllowanceStore;
  refusals: RefusalLog;
}

/** Allows and revokes, and brings each change to the sandboxes that run. */
export class Allowing {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  list(): WorkspaceAllowance[] {
    const { workspaces, allowances } = this.deps;
    return workspaces.list().flatMap(({ id }) => allowances.of(id).map((each) => ({ workspaceId: id, ...each })));
  }

  async allow(workspaceId: string, wanted: Refusal): Promise<WorkspaceAllowance> {
    const { installed, workspaces, sandboxes, allowances } = this.deps;
    const { env } = await installed.login();
    const { name } = workspaces.get(workspaceId);
    if (allowances.of(workspaceId).length >= MAX_ALLOWANCES)
      throw new MusterError('invalid', `${name} has ${MAX_ALLOWANCES} allowances. Revoke one first.`);
    const allowance = prepareAllowance(wanted, sandboxes.closedPaths(env));
    this.change(workspaceId, () => allowances.add(workspaceId, allowance));
    return { workspaceId, ...allowance };
  }

  revoke(workspaceId: string, named: Allowance): WorkspaceAllowance {
    const { name } = this.deps.workspaces.get(workspaceId);
    const allowance = normalized(named);
    this.change(workspaceId, () => {
      if (!this.deps.allowances.remove(workspaceId, allowance))
        throw new MusterError('not-found', `You have not allowed ${accessText(allowance)} in ${name}.`);
    });
    return { workspaceId, ...allowance };
  }

  /** Without a workspace, for all of them: the last host may have ended between storing a change and applying it. */
  apply(workspaceId?: string): void {
    const { home, agents, allowances, lifetime } = this.deps;
    const isMeant = (id: string): boolean => id === (workspaceId ?? id);
    updateNetworks(home, (id) => (isMeant(id) ? allowances.of(id) : undefined));
    for (const agent of agents.all())
      if (isMeant(agent.record.workspaceId) && isSandboxed(agent))
        void lifetime.inBackground(this.relaunchIfStale(agent));
  }

  private change(workspaceId: string, write: () => void): void {
    const { store, agents, refusals } = this.deps;
    store.db.transaction(() => {
      write();
      for (const agent of agents.all())
        if (agent.record.workspaceId === workspaceId && refusals.of(agent).length > 0)
          agent.commit(() => refusals.update(agent));
    });
    this.apply(workspaceId);
  }

  private async relaunchIfStale(agent: AgentHandle): Promise<void> {
    const { allowances, refusals } = this.deps;
    const hasMore = (some: Allowance[], others: Allowance[]): boolean =>
      some.some((each) => needsLaunch(each.kind) && !others.some((other) => isSame(each, other)));
    for (const reason of ['isSandboxNarrower', 'isSandboxWider'] as const) {
      const [has, wanted] = [refusals.launchedWith(agent), allowances.of(agent.record.workspaceId)];
      const isNeeded = reason === 'isSandboxWider' ? hasMore(wanted, has) : hasMore(has, wanted);
      if (isNeeded !== Boolean(agent.record.pending?.[reason])) await agent.relaunchFor(reason, isNeeded);
    }
  }
}
