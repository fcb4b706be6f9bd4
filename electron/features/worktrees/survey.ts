import { type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Status } from '../../../shared/contract/agents/constants';
import { errorData } from '../../../shared/contract/errors';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import type { Committed } from '../../agents/agent-store';
import type { Supervisor } from '../../agents/supervisor';
import type { Checkout, CheckoutState } from '../../git/checkout';
import { diffstatOf } from '../../git/diff';
import { serial } from '../../platform/serial';
import { readSite, type Site } from './site';
import type { Work } from './work';
import { savedObjects, type Worktree } from './worktrees';

/** Edits come in bursts, and one look is enough for a burst. */
const GATHER_MS = 400;

type Seen = { site: Site } | { problem: string; isGone: boolean } | undefined;

/** Looks at agents' folders when there is a reason to, and never by the clock. */
export class Survey {
  private readonly work: Work;
  private readonly seen = new WeakMap<Supervisor, Seen>();
  private readonly statuses = new WeakMap<Supervisor, Status>();
  private readonly due = new Set<Supervisor>();
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly inOrder = serial();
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
    const { branch, base, files, from, to, merge } = seen.site;
    const stamp = from.slice(0, 8) + to.slice(0, 8);
    return { branch, base: base?.name, behind: base?.fork.behind, changes: diffstatOf(files), stamp, merge };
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
      const looking = this.inOrder(() => {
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
    return this.inOrder(() => this.lookAt(agents));
  }

  /** As it is at this moment. It waits for no other folder. */
  async fresh(agent: Supervisor): Promise<Site> {
    const checkout = await this.work.requireCheckout(agent);
    const known = this.siteOf(agent);
    const site = await readSite(this.work, agent, checkout, await this.stateOf(checkout), known);
    const isNew =
      site.files !== known?.files || site.base?.tip !== known.base?.tip || site.base?.name !== known.base?.name;
    if (isNew) this.soon(agent);
    return site;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private agents(): Supervisor[] {
    return this.work.roster.all().filter(({ record }) => !record.mirror);
  }

  private isInTurn({ root }: Checkout): boolean {
    return this.work.agentsIn(root).some(({ record }) => record.state.turn && !record.mirror);
  }

  private stateOf(checkout: Checkout): Promise<CheckoutState> {
    return checkout.state({ skipsLargeFiles: () => this.isInTurn(checkout) });
  }

  private async lookAt(agents: Supervisor[]): Promise<void> {
    const states = new Map<Checkout, CheckoutState>();
    for (const agent of agents) this.due.delete(agent);
    const plainFolders = new Set<string>();
    for (const agent of new Set(agents)) {
      const { cwd } = agent.record;
      if (agent.isDisposed) continue;
      const seen = plainFolders.has(cwd) ? undefined : await this.look(agent, states);
      if (!seen) plainFolders.add(cwd);
      this.seen.set(agent, seen);
      agent.announce();
    }
    for (const agent of this.due) if (agent.isDisposed) this.due.delete(agent);
    if (this.work.isDisposed) return;
    this.watchRepositories();
    await this.work.radar.update();
  }

  private async look(agent: Supervisor, states: Map<Checkout, CheckoutState>): Promise<Seen> {
    const worktree = this.work.worktrees.around(agent.record.cwd);
    try {
      const checkout = worktree?.stage === 'planned' ? undefined : await this.work.checkoutOf(agent);
      if (!checkout) return undefined;
      const state = states.get(checkout) ?? (await this.stateOf(checkout));
      states.set(checkout, state);
      const site = await readSite(this.work, agent, checkout, state, this.siteOf(agent));
      if (worktree) this.remember(worktree, site);
      return { site };
    } catch (error) {
      const { code, message } = errorData(error);
      const isOnRoster = ['untrusted', 'not-found', 'unreadable'].includes(code);
      return isOnRoster ? undefined : { problem: message, isGone: code === 'worktree-missing' };
    }
  }

  /** Keeps what a worktree would be made again from. In the middle of a turn the store's grace for new objects does. */
  private remember(worktree: Worktree, { checkout, head, merging, snapshot, fork }: Site): void {
    if (!head || snapshot.deferred || worktree.isArchived || worktree.isRebuilding) return;
    const { worktrees, checkouts } = this.work;
    const last = { head, merging, snapshot, base: fork.tree };
    worktrees.change(worktree, {
      last,
      fork: fork.commit ?? worktree.fork,
      commonDir: worktree.commonDir ?? checkout.commonDir,
    });
    if (this.isInTurn(checkout)) return;
    const wanted = (): string[] => (worktree.isArchived ? [] : savedObjects(worktree.last));
    void this.work.inBackground(checkouts.store.keep(`worktrees/${worktree.id}`, checkout.storeGit, wanted));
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
