import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Status } from '../../../shared/contract/agents/constants';
import { errorData } from '../../../shared/contract/errors';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import type { Committed } from '../../agents/agent-events';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { Checkout, TimedState } from '../../git/checkout';
import { diffstatOf } from '../../git/diff';
import type { Git } from '../../git/run';
import { objectsOf } from '../../git/snapshot';
import { isInside } from '../../platform/real-paths';
import { serial } from '../../platform/serial';
import type { CheckpointHistory } from '../checkpoints/history';
import type { WorktreeArchiver } from '../worktrees/archiver';
import { portRange } from '../worktrees/ports';
import type { WorkingCopies, WorkingCopy } from '../worktrees/working-copy';
import type { Worktree } from '../worktrees/worktree';
import type { GitStatus } from './reader';
import { readStatus } from './reader';

/** Edits come in bursts, and one refresh is enough for a burst. */
const DEBOUNCE_MS = 400;

/** Undefined for a plain folder. */
type Result = { status: GitStatus } | { problem: string; isGone: boolean } | undefined;

interface Deps {
  lifetime: Lifetime;
  workingCopies: WorkingCopies;
  archiver: WorktreeArchiver;
  history: CheckpointHistory;
}

const isInTurn = (copy: WorkingCopy, { root }: Checkout): boolean =>
  copy.agentsIn(root).some(({ record }) => record.state.turn && record.kind !== 'mirror');

const stateOf = (copy: WorkingCopy, checkout: Checkout, since?: number): Promise<TimedState> =>
  checkout.state({ skipsLargeFiles: () => isInTurn(copy, checkout), since });

/** Keeps each agent's git status. It refreshes when something may have changed, and never polls. */
export class GitStatusTracker {
  private readonly deps: Deps;
  private readonly results = new WeakMap<AgentHandle, Result>();
  private readonly agentStatuses = new WeakMap<AgentHandle, Status>();
  private readonly due = new Set<AgentHandle>();
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly listeners: (() => Promise<void>)[] = [];
  private readonly shownTreeSources: ((agent: AgentHandle) => string[])[] = [];
  private readonly inOrder = serial();
  private timer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The listener runs after each refresh, and the next refresh waits for it. */
  onRefreshed(listener: () => Promise<void>): void {
    this.listeners.push(listener);
  }

  /** Lets a feature name other trees of an agent that a client may be showing. */
  addShownTrees(source: (agent: AgentHandle) => string[]): void {
    this.shownTreeSources.push(source);
  }

  /** By agent, the objects that are in use and may have no ref. `git` finds them. */
  objectsInUse(): { agentId: string; git: Git; ids(): string[] }[] {
    return this.tracked().flatMap((agent) => {
      const read = (): string[] => {
        const { from, to, tree, mergeBase, snapshot } = this.cached(agent) ?? {};
        const own = [from, to, tree, mergeBase?.tree, ...objectsOf(snapshot)].filter((id) => id !== undefined);
        const shown = this.shownTreeSources.flatMap((source) => source(agent));
        return [...own, ...shown, ...this.deps.history.objectsOf(agent.record.id)];
      };
      const git = this.cached(agent)?.checkout.storeGit;
      return git ? { agentId: agent.record.id, git, ids: read } : [];
    });
  }

  /** As of the last refresh. */
  cached(agent: AgentHandle): GitStatus | undefined {
    const result = this.results.get(agent);
    return result && 'status' in result ? result.status : undefined;
  }

  /** The status at this moment, or on files that were read `since`. It waits for no other agent's refresh. */
  async read(agent: AgentHandle, since?: number): Promise<GitStatus> {
    const copy = this.deps.workingCopies.of(agent);
    const checkout = await copy.checkout();
    const cached = this.cached(agent);
    const status = await readStatus(this.deps.history, copy, checkout, await stateOf(copy, checkout, since), cached);
    const hasChanged =
      status.files !== cached?.files ||
      status.base?.tip !== cached.base?.tip ||
      status.base?.name !== cached.base?.name;
    if (hasChanged) this.refreshSoon(agent);
    return status;
  }

  /** The cached status as clients see it. */
  describe(agent: AgentHandle): AgentGit | undefined {
    if (agent.record.kind === 'mirror') return undefined;
    const result = this.results.get(agent);
    const summary = result && ('status' in result ? summarize(result.status) : { problem: result.problem });
    const { worktree } = this.deps.workingCopies.of(agent);
    if (!worktree) return summary;
    const { path, port, branch, base, pullRequest, archiveOnMerge } = worktree;
    const location = { path, ports: portRange(port), isGone: this.isKnownGone(agent), archiveOnMerge };
    return { branch, base, ...summary, worktree: location, pullRequest };
  }

  /** The agents in the same checkout, this one included. */
  neighbours(agent: AgentHandle): AgentHandle[] {
    const checkout = this.cached(agent)?.checkout;
    const isNeighbour = (other: AgentHandle): boolean =>
      other.record.cwd === agent.record.cwd || (checkout !== undefined && this.cached(other)?.checkout === checkout);
    return this.tracked().filter(isNeighbour);
  }

  onCommitted(agent: AgentHandle, { rows, turns }: Committed): void {
    const { kind, problem } = agent.record;
    if (kind === 'mirror') return;
    const hasStoppedWorking = this.agentStatuses.get(agent) === 'working' && agent.status !== 'working';
    this.agentStatuses.set(agent, agent.status);
    const mayHaveWritten = rows.some(
      (row) => row.kind === 'tool' && row.state !== 'active' && row.tool !== 'read' && row.tool !== 'search',
    );
    const launchFoundItGone = problem?.code === 'worktree-missing' && !this.isKnownGone(agent);
    if (hasStoppedWorking || mayHaveWritten || launchFoundItGone || turns.some(({ type }) => type === 'ended'))
      this.refreshSoon(agent);
  }

  /** Their neighbours are refreshed with them. */
  refreshSoon(...agents: AgentHandle[]): void {
    const { lifetime } = this.deps;
    for (const agent of agents) this.due.add(agent);
    if (lifetime.isClosed) return;
    this.timer ??= setTimeout(() => {
      const refreshing = this.inOrder(() => {
        this.timer = undefined;
        return this.refreshEach([...this.due].flatMap((agent) => this.neighbours(agent)));
      });
      void lifetime.inBackground(refreshing);
    }, DEBOUNCE_MS);
  }

  refresh(agents: AgentHandle[]): Promise<void> {
    return this.inOrder(() => this.refreshEach(agents));
  }

  refreshAll(): Promise<void> {
    return this.refresh(this.tracked());
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private tracked(): AgentHandle[] {
    return this.deps.workingCopies.all().map(({ agent }) => agent);
  }

  private isKnownGone(agent: AgentHandle): boolean {
    const result = this.results.get(agent);
    return result !== undefined && 'isGone' in result && result.isGone;
  }

  private async refreshEach(agents: AgentHandle[]): Promise<void> {
    const states = new Map<Checkout, TimedState>();
    for (const agent of agents) this.due.delete(agent);
    const plainFolders = new Set<string>();
    for (const agent of new Set(agents)) {
      const { cwd } = agent.record;
      if (agent.isDisposed) continue;
      const result = plainFolders.has(cwd) ? undefined : await this.tryRead(agent, states);
      if (!result) plainFolders.add(cwd);
      this.results.set(agent, result);
      agent.announce();
    }
    for (const agent of this.due) if (agent.isDisposed) this.due.delete(agent);
    if (this.deps.lifetime.isClosed) return;
    this.updateWatchers();
    for (const listener of this.listeners) await listener();
  }

  /** Agents that share a checkout share one snapshot of it, through `states`. */
  private async tryRead(agent: AgentHandle, states: Map<Checkout, TimedState>): Promise<Result> {
    const copy = this.deps.workingCopies.of(agent);
    const { worktree } = copy;
    try {
      const checkout = worktree?.stage === 'planned' ? undefined : await copy.findCheckout();
      if (!checkout) return undefined;
      const state = states.get(checkout) ?? (await stateOf(copy, checkout));
      states.set(checkout, state);
      const status = await readStatus(this.deps.history, copy, checkout, state, this.cached(agent));
      if (worktree) this.saveForRebuild(copy, worktree, status);
      return { status };
    } catch (error) {
      const { code, message } = errorData(error);
      const isShownElsewhere = ['untrusted', 'not-found', 'unreadable'].includes(code);
      return isShownElsewhere ? undefined : { problem: message, isGone: code === 'worktree-missing' };
    }
  }

  /** Stores what the worktree would be recreated from. During a turn its objects get no ref: a sweep spares new ones. */
  private saveForRebuild(
    copy: WorkingCopy,
    worktree: Worktree,
    { checkout, head, merging, snapshot, mergeBase }: GitStatus,
  ): void {
    if (!head || snapshot.deferred || worktree.isArchived || worktree.isRebuilding) return;
    const { archiver, lifetime } = this.deps;
    worktree.update({
      last: { head, merging, snapshot, base: mergeBase.tree },
      mergeBase: mergeBase.commit ?? worktree.mergeBase,
      commonDir: worktree.commonDir ?? checkout.commonDir,
    });
    if (!isInTurn(copy, checkout)) void lifetime.inBackground(archiver.keepLast(worktree, checkout.storeGit));
  }

  /** No agent reports that a base has moved or a worktree was deleted, so the folders that show this are watched. */
  private updateWatchers(): void {
    const foldersOf = (agent: AgentHandle): string[] => {
      const { checkout, base } = this.cached(agent) ?? {};
      if (!checkout || !base) return [];
      // Packing the refs deletes the folders of a name such as `feature/x`, and the next commit makes them again.
      const refs = base.name
        .split('/')
        .map((_, at, all) => join(checkout.commonDir, 'refs/heads', ...all.slice(0, at)));
      return [dirname(checkout.root), ...refs];
    };
    const wanted = new Set(this.tracked().flatMap(foldersOf));
    for (const [folder, watcher] of this.watchers)
      if (!wanted.has(folder) && this.watchers.delete(folder)) watcher.close();
    for (const folder of wanted.difference(this.watchers)) {
      const onChange = (_: string, name: string | null): void => {
        // A worktree that comes or goes says nothing about the others beside it.
        const isAffected = (agent: AgentHandle): boolean => {
          const [parent, ...refs] = foldersOf(agent);
          const root = this.cached(agent)?.checkout.root ?? '';
          return (
            refs.includes(folder) || (folder === parent && (!name || [basename(root), basename(parent)].includes(name)))
          );
        };
        const inner = join(folder, name ?? '');
        for (const [other, watcher] of this.watchers)
          if (other !== folder && isInside(inner, other) && this.watchers.delete(other)) watcher.close();
        this.refreshSoon(...this.tracked().filter(isAffected));
      };
      try {
        this.watchers.set(
          folder,
          watch(folder, { persistent: false }, onChange).on('error', () => {}),
        );
      } catch {
        // The refs are packed, or in a reftable. The status is refreshed when the window next gets the focus.
      }
    }
  }
}

function summarize({ branch, base, files, from, to, merge }: GitStatus): AgentGit {
  const stamp = from.slice(0, 8) + to.slice(0, 8);
  return { branch, base: base?.name, behind: base?.mergeBase.behind, changes: diffstatOf(files), stamp, merge };
}
