import { type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Status } from '../../shared/agent';
import { errorData } from '../../shared/errors';
import type { AgentGit, ChangedFile } from '../../shared/work';
import type { Committed } from '../agents/ledger';
import { isBystander } from '../agents/record';
import type { Supervisor } from '../agents/supervisor';
import { serial } from '../platform/serial';
import type { Checkout } from '../workspaces/git/checkout';
import { changedFiles, diffstatOf } from '../workspaces/git/diff';
import { emptyTree, forkPoint, headBranch, keep, listBranches, resolve, tipOf } from '../workspaces/git/refs';
import { objectsOf, type Snapshot } from '../workspaces/git/snapshot';
import type { Work } from './work';
import type { Worktree } from './worktrees';

/** Edits come in bursts, and one look is enough for a burst. */
const GATHER_MS = 400;

/** An agent's files, and how they stand to its base. */
export interface Site {
  checkout: Checkout;
  snapshot: Snapshot;
  head?: string;
  branch?: string;
  base?: { name: string; tip: string; behind: number };
  /** The tree that its changes are counted from. */
  from: string;
  files: ChangedFile[];
  /** Those that no base has: in place, only the uncommitted ones. */
  unlanded: ChangedFile[];
}

type Seen = { site: Site } | { problem: string; isGone: boolean } | undefined;

/** Looks at agents' folders when there is a reason to, and never by the clock. */
export class Survey {
  private readonly work: Work;
  private readonly seen = new WeakMap<Supervisor, Seen>();
  private readonly statuses = new WeakMap<Supervisor, Status>();
  private readonly due = new Set<Supervisor>();
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly inTurn = serial();
  private timer: NodeJS.Timeout | undefined;

  constructor(work: Work) {
    this.work = work;
  }

  siteOf(agent: Supervisor): Site | undefined {
    const seen = this.seen.get(agent);
    return seen && 'site' in seen ? seen.site : undefined;
  }

  of(agent: Supervisor): AgentGit | undefined {
    const seen = this.seen.get(agent);
    if (!seen || !('site' in seen)) return seen && { problem: seen.problem };
    const { branch, base, files, from, snapshot } = seen.site;
    return {
      branch,
      behind: base?.behind,
      changes: diffstatOf(files),
      stamp: from.slice(0, 8) + snapshot.tree.slice(0, 8),
    };
  }

  isGone(agent: Supervisor): boolean {
    const seen = this.seen.get(agent);
    return seen !== undefined && 'isGone' in seen && seen.isGone;
  }

  /** The agents in the same checkout, this one included. */
  neighbours(agent: Supervisor): Supervisor[] {
    const checkout = this.siteOf(agent)?.checkout;
    const isThere = (other: Supervisor): boolean =>
      other.record.cwd === agent.record.cwd || (checkout !== undefined && this.siteOf(other)?.checkout === checkout);
    return this.agents().filter(isThere);
  }

  follow(agent: Supervisor, { rows, turns }: Committed): void {
    const hasRested = this.statuses.get(agent) === 'working' && agent.status !== 'working';
    this.statuses.set(agent, agent.status);
    const mayHaveWritten = rows.some(
      (row) => row.kind === 'tool' && row.state !== 'active' && row.tool !== 'read' && row.tool !== 'search',
    );
    if (hasRested || mayHaveWritten || turns.some(({ type }) => type === 'ended')) this.soon(agent);
  }

  soon(...agents: Supervisor[]): void {
    for (const agent of agents) this.due.add(agent);
    if (this.work.isDisposed) return;
    this.timer ??= setTimeout(() => {
      const looking = this.inTurn(() => {
        this.timer = undefined;
        return this.lookAt([...this.due].flatMap((agent) => this.neighbours(agent)));
      });
      void this.work.inBackground(looking);
    }, GATHER_MS);
  }

  all(): Promise<void> {
    return this.now(this.agents());
  }

  now(agents: Supervisor[]): Promise<void> {
    return this.inTurn(() => this.lookAt(agents));
  }

  /** As it is at this moment. It waits for no other folder. */
  async fresh(agent: Supervisor): Promise<Site> {
    const checkout = await this.work.requireCheckout(agent);
    const site = await this.inspect(agent, checkout, await checkout.snapshot());
    const known = this.siteOf(agent);
    if (site.files !== known?.files || site.base?.tip !== known.base?.tip) this.soon(agent);
    return site;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private agents(): Supervisor[] {
    return this.work.roster.all().filter(({ record }) => !isBystander(record));
  }

  private async lookAt(agents: Supervisor[]): Promise<void> {
    const snapshots = new Map<Checkout, Snapshot>();
    for (const agent of agents) this.due.delete(agent);
    const plainFolders = new Set<string>();
    for (const agent of new Set(agents)) {
      const { cwd } = agent.record;
      if (agent.isDisposed) continue;
      const seen = plainFolders.has(cwd) ? undefined : await this.look(agent, snapshots);
      if (!seen) plainFolders.add(cwd);
      this.seen.set(agent, seen);
      agent.announce();
    }
    for (const agent of this.due) if (agent.isDisposed) this.due.delete(agent);
    if (this.work.isDisposed) return;
    this.watchRepositories();
    await this.work.radar.update();
  }

  private async look(agent: Supervisor, snapshots: Map<Checkout, Snapshot>): Promise<Seen> {
    const worktree = this.work.worktrees.around(agent.record.cwd);
    try {
      const checkout = worktree?.stage === 'planned' ? undefined : await this.work.checkoutOf(agent);
      if (!checkout) return undefined;
      const snapshot = snapshots.get(checkout) ?? (await checkout.snapshot());
      snapshots.set(checkout, snapshot);
      const site = await this.inspect(agent, checkout, snapshot);
      if (worktree) await this.remember(worktree, site);
      return { site };
    } catch (error) {
      const { code, message } = errorData(error);
      const isOnRoster = ['untrusted', 'not-found', 'unreadable'].includes(code);
      return isOnRoster ? undefined : { problem: message, isGone: code === 'worktree-missing' };
    }
  }

  /** Keeps what a worktree would be made again from. */
  async remember(
    worktree: Worktree,
    { checkout, head, snapshot }: Pick<Site, 'checkout' | 'head' | 'snapshot'>,
  ): Promise<void> {
    if (!head || worktree.archive) return;
    const { id, last } = worktree;
    await keep(
      checkout.git,
      `worktree-${id}`,
      [head, ...objectsOf(snapshot)],
      last && [last.head, ...objectsOf(last.snapshot)],
    );
    this.work.worktrees.change(worktree, { last: { head, snapshot } });
  }

  private async inspect(agent: Supervisor, checkout: Checkout, snapshot: Snapshot): Promise<Site> {
    const { git } = checkout;
    const worktree = this.work.worktrees.around(agent.record.cwd);
    const [head, branch, [base] = []] = await Promise.all([
      resolve(git, 'HEAD'),
      headBranch(git),
      worktree?.base ? listBranches(git, worktree.base) : undefined,
    ]);
    const tip = base && (await tipOf(git, base));
    const known = this.siteOf(agent);
    const site = { checkout, snapshot, head, branch };
    const { from, base: standing } =
      known && known.head === head && known.base?.tip === tip
        ? known
        : await this.standing(agent, site, base && tip ? { name: base.name, tip } : undefined);
    const isSame = known?.from === from && known.snapshot.tree === snapshot.tree;
    const files = isSame ? known.files : await changedFiles(git, from, snapshot.tree);
    const before = isSame && known.head === head ? known.unlanded : undefined;
    const unlanded =
      worktree || !head || files.length === 0 ? files : (before ?? (await changedFiles(git, head, snapshot.tree)));
    return { ...site, base: standing, from, files, unlanded };
  }

  /** With no base, changes count from the commit that the agent started at. */
  private async standing(
    agent: Supervisor,
    { checkout: { git }, head }: Pick<Site, 'checkout' | 'head'>,
    base?: { name: string; tip: string },
  ): Promise<Pick<Site, 'from' | 'base'>> {
    const other = base?.tip ?? this.work.checkpoints.history(agent).start;
    const empty = await emptyTree(git);
    const fork =
      head && other && other !== empty ? await forkPoint(git, head, other).catch(() => undefined) : undefined;
    const from = (other !== empty && head && (await resolve(git, `${fork ?? head}^{tree}`))) || empty;
    const behind = base && head ? Number(await git.text(['rev-list', '--count', `${head}..${base.tip}`])) : 0;
    return { from, base: base && { ...base, behind } };
  }

  /** A base moves, or a worktree is deleted, with no word from any agent. */
  private watchRepositories(): void {
    const foldersOf = (agent: Supervisor): string[] => {
      const { checkout, base } = this.siteOf(agent) ?? {};
      return checkout && base
        ? [dirname(join(checkout.commonDir, 'refs/heads', base.name)), dirname(checkout.root)]
        : [];
    };
    const wanted = new Set(this.agents().flatMap(foldersOf));
    for (const [folder, watcher] of this.watchers)
      if (!wanted.has(folder) && this.watchers.delete(folder)) watcher.close();
    for (const folder of wanted.difference(this.watchers)) {
      const onChange = (): void => this.soon(...this.agents().filter((agent) => foldersOf(agent).includes(folder)));
      try {
        this.watchers.set(
          folder,
          watch(folder, { persistent: false }, onChange).on('error', () => {}),
        );
      } catch {
        // The refs are packed, or kept in a table. The next focus of the window looks again.
      }
    }
  }
}
