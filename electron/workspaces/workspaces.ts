import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { quote } from 'shell-quote';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import { DEFAULT_POLICY, readPolicy } from '../../shared/contract/teams/policy';
import type { Workspace } from '../../shared/contract/workspaces/schemas';
import { parseJson } from '../platform/lines';
import { isInside } from '../platform/real-paths';
import type { Store, StoredWorkspace } from '../store/store';
import { currentBranch } from './branch';
import { usableFolder } from './folder';

type Condition = Pick<Workspace, 'branch' | 'problem'>;

async function inspect(path: string): Promise<Condition> {
  try {
    return { branch: await currentBranch(await usableFolder(path)) };
  } catch (error) {
    return { problem: errorData(error).message };
  }
}

export class Workspaces {
  private readonly store: Store;
  private readonly publish: (event: HostEvent) => void;
  private readonly conditions = new Map<string, Condition>();
  private workspaceOfWorktree: ((folder: string) => string | undefined) | undefined;

  constructor(store: Store, publish: (event: HostEvent) => void) {
    this.store = store;
    this.publish = publish;
  }

  /** A worktree is outside its workspace's folder. `lookup` gives the id of the workspace that it was made for. */
  setWorktreeLookup(lookup: (folder: string) => string | undefined): void {
    this.workspaceOfWorktree = lookup;
  }

  list(): Workspace[] {
    return this.store.workspaces().map((stored) => this.describe(stored));
  }

  async add(given: string, trust: boolean): Promise<Workspace & { added: boolean }> {
    const path = await usableFolder(given);
    this.conditions.set(path, await inspect(path));
    const known = this.store.workspaces().find((workspace) => workspace.path === path);
    const blank = { id: randomUUID(), path, isLocked: false, confirmed: '', policy: '{}' };
    const workspace = this.save({ ...blank, ...known, trusted: trust || Boolean(known?.trusted) });
    return { ...workspace, added: !known };
  }

  change(id: string, change: Partial<Omit<StoredWorkspace, 'id'>>): Workspace {
    return this.save({ ...this.stored(id), ...change });
  }

  remove(id: string): void {
    const { path } = this.get(id);
    this.store.removeWorkspace(id);
    this.store.db.afterCommit(() => this.conditions.delete(path));
    this.announce();
  }

  async refresh(): Promise<Workspace[]> {
    const before = this.list();
    await Promise.all(before.map(async ({ path }) => this.conditions.set(path, await inspect(path))));
    const after = this.list();
    if (!isDeepStrictEqual(before, after)) this.announce();
    return after;
  }

  /**
   * The gate before anything runs: the real path of `folder`, and its workspace, which is trusted. That is the one that
   * its worktree was made for, or else the innermost one around it.
   */
  async admit(folder: string): Promise<{ workspace: Workspace; cwd: string }> {
    const cwd = await usableFolder(folder).catch(async (error: unknown) => {
      await this.refresh();
      throw error;
    });
    const containing = this.list().filter(({ path }) => isInside(path, cwd));
    const madeFor = this.workspaceOfWorktree?.(cwd);
    const workspace = madeFor ? this.get(madeFor) : containing.sort((a, b) => b.path.length - a.path.length)[0];
    if (workspace?.trusted) return { workspace, cwd };
    const path = workspace?.path ?? cwd;
    throw new MusterError(
      'untrusted',
      `${path} is not a trusted workspace; trust it in the app or with \`muster add ${quote([path])} --trust\`.`,
    );
  }

  get(id: string): Workspace {
    return this.describe(this.stored(id));
  }

  stored(id: string): StoredWorkspace {
    const workspace = this.store.workspaces().find((candidate) => candidate.id === id);
    if (!workspace) throw new MusterError('not-found', 'That workspace is no longer in Muster.');
    return workspace;
  }

  private describe({ confirmed: _, ...stored }: StoredWorkspace): Workspace {
    const policy = { ...DEFAULT_POLICY, ...readPolicy(parseJson(stored.policy) ?? null) };
    return { ...stored, policy, name: basename(stored.path) || stored.path, ...this.conditions.get(stored.path) };
  }

  private save(stored: StoredWorkspace): Workspace {
    this.store.saveWorkspace(stored);
    this.announce();
    return this.describe(stored);
  }

  private announce(): void {
    this.store.db.afterCommit(() => this.publish({ type: 'workspaces', workspaces: this.list() }));
  }
}
