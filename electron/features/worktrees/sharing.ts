import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Workplace } from '../../agents/workplace';
import { isInside } from '../../platform/real-paths';
import type { Work } from './work';

type Claimant = Parameters<Workplace['claim']>[0];

/** Which running agents may write in the same folder. The user's shells and agents that only plan do not count. */
export class Sharing {
  private readonly work: Work;
  private readonly writers = new WeakSet<Supervisor>();

  constructor(work: Work) {
    this.work = work;
  }

  others({ record }: Supervisor): string[] {
    return record.launch ? this.rivalsOf(record) : [];
  }

  claim(agent: Claimant): void {
    const { name, isLocked } = this.work.workspaces.get(agent.workspaceId);
    const [holder] = isLocked && !this.work.worktrees.around(agent.cwd) ? this.rivalsOf(agent) : [];
    if (holder)
      throw new MusterError(
        'in-use',
        `${name} is locked to one writing agent, which is ${holder}; stop that, or use a worktree.`,
      );
  }

  lock(workspaceId: string, isLocked: boolean): void {
    const { roster, worktrees, workspaces } = this.work;
    const sharing = roster.all().filter((agent) => {
      const { record } = agent;
      return record.workspaceId === workspaceId && !worktrees.around(record.cwd) && this.others(agent).length > 0;
    });
    if (isLocked && sharing.length > 0)
      throw new MusterError(
        'in-use',
        `${listed(sharing.map(({ record }) => record.name))} write there; first stop all but one.`,
      );
    workspaces.change(workspaceId, { isLocked });
  }

  /** The others show it when an agent starts or stops writing. */
  follow(agent: Supervisor): void {
    const writes = agent.record.launch !== undefined && this.mayWrite(agent.record);
    if (writes === this.writers.has(agent)) return;
    this.writers[writes ? 'add' : 'delete'](agent);
    for (const other of this.work.roster.all()) other.announce();
  }

  mayWrite({ provider, settings }: Claimant): boolean {
    return settings.mode !== 'plan' && this.work.roster.findProvider(provider).kind !== 'shell';
  }

  private rivalsOf(agent: Claimant): string[] {
    const { roster, worktrees } = this.work;
    if (!this.mayWrite(agent)) return [];
    const worktree = worktrees.around(agent.cwd);
    const isThere = (cwd: string): boolean =>
      worktrees.around(cwd) === worktree && (cwd === agent.cwd || isInside(cwd, agent.cwd) || isInside(agent.cwd, cwd));
    return roster
      .all()
      .flatMap(({ record }) =>
        record.id !== agent.id && record.launch && this.mayWrite(record) && isThere(record.cwd) ? record.name : [],
      );
  }
}
