import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { AgentRecord } from '../../agents/record';
import { resolve } from '../../git/refs';
import { gitDirOf, isOwnWorktree, ownWorktreesOf } from '../../git/worktree';
import { isInside, realPathOf } from '../../platform/real-paths';
import { usableFolder } from '../../workspaces/folder';
import { moveOldRefs } from './upgrade';
import type { Work } from './work';
import type { Worktree } from './worktrees';

/** Follows a workspace whose folder has been moved or renamed, with its agents, worktrees and archives. */
export class Moves {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** After `git worktree repair`, a worktree says where its repository is. */
  async follow(workspaceId: string): Promise<void> {
    const { path } = this.work.workspaces.stored(workspaceId);
    if (existsSync(path)) return;
    for (const worktree of this.worktreesOf(workspaceId)) {
      if (!isOwnWorktree(worktree.path, worktree.id)) continue;
      const commonDir = realPathOf(dirname(dirname(gitDirOf(worktree.path))));
      const moved = join(dirname(commonDir), relative(worktree.source, path));
      if (commonDir !== worktree.commonDir && existsSync(moved)) return void (await this.move(workspaceId, moved));
    }
  }

  /** For a folder that is being added: a repository that lists a lost workspace's worktrees is that workspace. */
  async recognise(given: string): Promise<void> {
    const folder = await usableFolder(given);
    for (const { id, path } of this.work.workspaces.list()) {
      const isListedThere = ({ id: mark, source }: Worktree): boolean =>
        ownWorktreesOf(join(folder, relative(path, source))).includes(mark);
      if (!existsSync(path) && this.worktreesOf(id).some(isListedThere)) return void (await this.move(id, folder));
    }
  }

  async locate(workspaceId: string, given: string): Promise<Workspace> {
    const { path } = this.work.workspaces.get(workspaceId);
    const folder = await usableFolder(given);
    if (existsSync(path)) throw new MusterError('nothing-to-do', `The folder ${path} is still there.`);
    return this.move(workspaceId, folder);
  }

  /** Gives an archive whose repository is gone to the one trusted workspace that has its history, if there is one. */
  async rehome(worktree: Worktree): Promise<void> {
    const { workspaces, checkouts, worktrees, store } = this.work;
    const found = new Map<string, Pick<Worktree, 'workspaceId' | 'source' | 'commonDir'>>();
    for (const { id, path, trusted } of workspaces.list()) {
      const repository = trusted ? await checkouts.findRepository(path) : undefined;
      if (repository && (await resolve(repository.git, `${worktree.fork ?? worktree.last?.head}^{commit}`)))
        found.set(repository.commonDir, { workspaceId: id, source: repository.root, commonDir: repository.commonDir });
    }
    const [home, another] = found.values();
    if (!home || another) return;
    store.db.transaction(() => {
      worktrees.change(worktree, home);
      for (const { record, ...mark } of store.archivedAgents<AgentRecord>())
        if (worktrees.holding(record.cwd) === worktree)
          store.saveArchivedAgent({ ...record, workspaceId: home.workspaceId }, mark);
    });
  }

  private worktreesOf(workspaceId: string): Worktree[] {
    return this.work.worktrees.all().filter((worktree) => worktree.workspaceId === workspaceId);
  }

  /** A workspace that was added at the new place meanwhile becomes part of this one. */
  private async move(id: string, to: string): Promise<Workspace> {
    const { workspaces, worktrees, store, roster } = this.work;
    const { path: from, trusted } = workspaces.get(id);
    const twin = workspaces.list().find(({ path }) => path === to);
    const moved = (path: string): string => join(to, relative(from, path));
    const isOurs = ({ workspaceId }: { workspaceId: string }): boolean =>
      workspaceId === id || workspaceId === twin?.id;
    const placeOf = ({ cwd }: AgentRecord): Pick<AgentRecord, 'workspaceId' | 'cwd'> => ({
      workspaceId: id,
      cwd: isInside(from, cwd) && !worktrees.holding(cwd) ? moved(cwd) : cwd,
    });
    const own = this.worktreesOf(id);
    store.db.transaction(() => {
      for (const worktree of own) {
        const source = moved(worktree.source);
        worktrees.change(worktree, { source, commonDir: undefined });
      }
      for (const worktree of worktrees.all().filter(isOurs)) worktrees.change(worktree, { workspaceId: id });
      for (const agent of roster.all().filter(({ record }) => isOurs(record)))
        agent.ledger.commit((record) => Object.assign(record, placeOf(record)));
      for (const { record, ...mark } of store.archivedAgents<AgentRecord>())
        if (isOurs(record)) store.saveArchivedAgent({ ...record, ...placeOf(record) }, mark);
      for (const grant of store.grants.list().filter(isOurs)) store.grants.add({ ...grant, workspaceId: id });
      if (twin) workspaces.remove(twin.id);
      workspaces.change(id, { path: to, trusted: trusted || twin?.trusted === true });
      this.work.onMoved(from, to);
    });
    for (const { id: mark, path, source } of own)
      if (existsSync(path) && !isOwnWorktree(path, mark) && ownWorktreesOf(source).includes(mark))
        await (await this.work.checkouts.git(source)).run(['worktree', 'repair', '--', path]);
    await workspaces.refresh();
    await moveOldRefs(this.work);
    this.work.lookAgain();
    return workspaces.get(id);
  }
}
