import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentRecord } from '../../agents/record';
import type { Checkouts } from '../../git/checkouts';
import { resolve } from '../../git/refs';
import { gitDirOf, isOwnWorktree, ownWorktreesOf } from '../../git/worktree';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Store } from '../../store/store';
import { usableFolder } from '../../workspaces/folder';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Worktree } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  store: Store;
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
}

/** Follows a workspace whose folder has been moved or renamed, with its agents, worktrees and archives. */
export class WorkspaceRelocator {
  private readonly deps: Deps;
  private readonly movingListeners: ((from: string, to: string) => void)[] = [];
  private readonly movedListeners: (() => unknown)[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The listener runs inside the transaction that gives a workspace its new folder. */
  onMoving(listener: (from: string, to: string) => void): void {
    this.movingListeners.push(listener);
  }

  /** The listener runs once the workspace's worktrees have been repaired. The move waits for it. */
  onMoved(listener: () => unknown): void {
    this.movedListeners.push(listener);
  }

  /** After `git worktree repair`, a worktree says where its repository is. */
  async followIfMoved(workspaceId: string): Promise<void> {
    const { path } = this.deps.workspaces.stored(workspaceId);
    if (existsSync(path)) return;
    for (const worktree of this.worktreesOf(workspaceId)) {
      if (!isOwnWorktree(worktree.path, worktree.id)) continue;
      const commonDir = realPathOf(dirname(dirname(gitDirOf(worktree.path))));
      const moved = join(dirname(commonDir), relative(worktree.source, path));
      if (commonDir !== worktree.commonDir && existsSync(moved)) return void (await this.move(workspaceId, moved));
    }
  }

  /** For a folder that is being added. If its repository lists the worktrees of a missing workspace, it is that one. */
  async recognise(given: string): Promise<void> {
    const folder = await usableFolder(given);
    for (const { id, path } of this.deps.workspaces.list()) {
      const isListedThere = (worktree: Worktree): boolean =>
        ownWorktreesOf(join(folder, relative(path, worktree.source))).includes(worktree.id);
      if (!existsSync(path) && this.worktreesOf(id).some(isListedThere)) return void (await this.move(id, folder));
    }
  }

  async locate(workspaceId: string, given: string): Promise<Workspace> {
    const { path } = this.deps.workspaces.get(workspaceId);
    const folder = await usableFolder(given);
    if (existsSync(path)) throw new MusterError('nothing-to-do', `The folder ${path} is still there.`);
    return this.move(workspaceId, folder);
  }

  /** Moves an archived worktree whose repository is gone to the trusted workspace that has its history, if just one has. */
  async reassignArchived(worktree: Worktree): Promise<void> {
    const { store, agents, workspaces, worktrees, checkouts } = this.deps;
    const found = new Map<string, Pick<Worktree, 'workspaceId' | 'source' | 'commonDir'>>();
    for (const { id, path, trusted } of workspaces.list()) {
      const repository = trusted ? await checkouts.findRepository(path) : undefined;
      if (repository && (await resolve(repository.git, `${worktree.mergeBase ?? worktree.last?.head}^{commit}`)))
        found.set(repository.commonDir, { workspaceId: id, source: repository.root, commonDir: repository.commonDir });
    }
    const [match, another] = found.values();
    if (!match || another) return;
    store.db.transaction(() => {
      worktree.update(match);
      for (const { record } of agents.archived.all())
        if (worktrees.containing(record.cwd, { withArchived: true }) === worktree)
          agents.archived.update(record.id, { workspaceId: match.workspaceId });
    });
  }

  private worktreesOf(workspaceId: string): Worktree[] {
    return this.deps.worktrees.all().filter((worktree) => worktree.workspaceId === workspaceId);
  }

  private async move(id: string, to: string): Promise<Workspace> {
    const { store, workspaces, checkouts } = this.deps;
    const own = this.worktreesOf(id);
    store.db.transaction(() => this.moveRecords(id, to));
    for (const { id: worktreeId, path, source } of own)
      if (existsSync(path) && !isOwnWorktree(path, worktreeId) && ownWorktreesOf(source).includes(worktreeId))
        await (await checkouts.git(source)).run(['worktree', 'repair', '--', path]);
    await workspaces.refresh();
    for (const listener of this.movedListeners) await listener();
    return workspaces.get(id);
  }

  /** If the new folder has been added as a workspace meanwhile, that duplicate is merged into this one. */
  private moveRecords(id: string, to: string): void {
    const { store, agents, workspaces, worktrees } = this.deps;
    const { path: from, trusted } = workspaces.get(id);
    const duplicate = workspaces.list().find(({ path }) => path === to);
    const moved = (path: string): string => join(to, relative(from, path));
    const isAffected = ({ workspaceId }: { workspaceId: string }): boolean =>
      workspaceId === id || workspaceId === duplicate?.id;
    const newLocation = ({ cwd }: AgentRecord): Pick<AgentRecord, 'workspaceId' | 'cwd'> => ({
      workspaceId: id,
      cwd: isInside(from, cwd) && !worktrees.containing(cwd, { withArchived: true }) ? moved(cwd) : cwd,
    });
    for (const worktree of this.worktreesOf(id))
      worktree.update({ source: moved(worktree.source), commonDir: undefined });
    for (const worktree of worktrees.all().filter(isAffected)) worktree.update({ workspaceId: id });
    for (const agent of agents.all()) if (isAffected(agent.record)) agent.relocate(newLocation(agent.record));
    for (const { record } of agents.archived.all())
      if (isAffected(record)) agents.archived.update(record.id, newLocation(record));
    for (const grant of store.grants.list().filter(isAffected)) store.grants.add({ ...grant, workspaceId: id });
    if (duplicate) workspaces.remove(duplicate.id);
    workspaces.change(id, { path: to, trusted: trusted || duplicate?.trusted === true });
    for (const listener of this.movingListeners) listener(from, to);
  }
}
