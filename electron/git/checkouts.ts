import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { privateFolder } from '../platform/paths';
import { commandLine, isAlive, listProcesses, variableOf } from '../platform/processes';
import { realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import type { Trash } from '../platform/trash';
import { sandboxGitFolder } from '../sandbox/git/places';
import { Checkout } from './checkout';
import { locate, type RepositoryLocation } from './location';
import { isAncestor, resolve } from './refs';
import { Repository } from './repository';
import { Git, type GitContext, HOST_VARIABLE } from './run';
import { abandonedRecords } from './sandboxed-folders';
import type { SubmoduleReader } from './snapshotter';
import { SnapshotStore } from './store';
import { gitDirOf } from './worktree';

const LEFTOVER_GIT_MS = 120_000;
/** Only a process's parent is notified of its exit, so it is polled. */
const POLL_MS = 25;

/** Finds the checkout that a folder is in. All folders of one checkout share one `Checkout`. */
export class Checkouts {
  readonly store: SnapshotStore;
  private readonly byFolder = new Map<string, Checkout>();
  private readonly finding = new Map<string, Promise<Checkout | undefined>>();
  private readonly context: GitContext;
  private readonly env: () => Promise<Environment>;

  constructor(home: string, trash: Trash, env: () => Promise<Environment>, closed: AbortSignal) {
    try {
      trash.discard(join(home, 'indexes'));
    } catch {
      // A full disk has no room for the trash's folder. The old files are in nobody's way.
    }
    const sandboxRecords = sandboxGitFolder(home);
    for (const folder of abandonedRecords(sandboxRecords)) trash.discard(folder);
    this.context = { scratch: privateFolder(join(home, 'indexes')), closed, sandboxRecords };
    this.env = env;
    this.store = new SnapshotStore(home, (cwd) => this.git(cwd));
    this.store.onSweep(() => {
      for (const checkout of this.byFolder.values()) checkout.snapshotter.forget();
    });
  }

  async git(cwd: string): Promise<Git> {
    return new Git(cwd, await this.env(), this.context);
  }

  /** Undefined for a plain folder or a bare repository. It runs git, so the folder must be trusted. */
  async find(folder: string): Promise<Checkout | undefined> {
    const known = this.byFolder.get(folder);
    if (known && isStillAt(known, folder)) return known.git.syncSandbox().then(() => known);
    const finding = this.finding.get(folder) ?? this.locateCheckout(folder).finally(() => this.finding.delete(folder));
    this.finding.set(folder, finding);
    return finding;
  }

  /** The checkout that a folder is in, or else the bare repository that it has. */
  async findRepository(folder: string): Promise<Repository | undefined> {
    if (!existsSync(folder)) return undefined;
    const checkout = await this.find(folder);
    if (checkout) return checkout;
    const git = await this.git(folder);
    const location = await locate(git);
    return location?.isBare ? new Repository(git, location, await this.store.objectFolder(location.format)) : undefined;
  }

  forget(root: string): void {
    for (const [folder, checkout] of this.byFolder) {
      if (checkout.root !== root) continue;
      this.byFolder.delete(folder);
      checkout.snapshotter.forget();
      for (const path of checkout.snapshotter.files) rmSync(path, { force: true });
    }
  }

  /** A git that a killed host started keeps running, and holds its locks until it is done. Call this before running git. */
  async waitForLeftoverGit(): Promise<void> {
    const left = listProcesses().filter(
      (entry) =>
        variableOf(entry, HOST_VARIABLE) === this.context.scratch && /(^| )git -C /.test(commandLine(entry.pid)),
    );
    const deadline = performance.now() + LEFTOVER_GIT_MS;
    while (left.some(isAlive) && performance.now() < deadline) await delay(POLL_MS);
  }

  private async locateCheckout(folder: string): Promise<Checkout | undefined> {
    const git = await this.git(folder);
    const location = await locate(git);
    if (!location || location.isBare) return undefined;
    // A folder that its repository ignores has nothing in it that git would save.
    if (folder !== location.root && (await git.succeeds(['check-ignore', '-q', '.']))) return undefined;
    const objects = await this.store.objectFolder(location.format);
    const shared = this.byFolder.get(location.root);
    const isSame = shared?.gitDir === location.gitDir && shared.commonDir === location.commonDir;
    const checkout = isSame ? shared : new Checkout(git, location, objects, this.readSubmodule);
    for (const key of [folder, location.root]) this.byFolder.set(key, checkout);
    return checkout;
  }

  private readonly readSubmodule: SubmoduleReader = async (folder, recorded, options) => {
    const inner = (await this.git(folder)).sandboxed?.isForeign ? undefined : await this.find(folder);
    if (inner?.root !== folder) return { isBehind: false, changes: [] };
    const { snapshot, head = '' } = await inner.state(options);
    const { deferred } = snapshot;
    const [committed, recordedTree] = await Promise.all(
      [head, recorded].map((id) => resolve(inner.git, `${id}^{tree}`)),
    );
    const isBehind = head !== recorded && (!recordedTree || (await isAncestor(inner.git, head, recorded)));
    const from = (!isBehind && recordedTree) || committed;
    if (!from || (snapshot.tree === committed && !snapshot.submodules)) return { isBehind, changes: [], deferred };
    await this.store.copyIn(inner.storeGit, [from, snapshot.tree]);
    return { isBehind, changes: [{ path: '', from, to: snapshot.tree }, ...(snapshot.submodules ?? [])], deferred };
  };
}

/** Repositories are moved, repaired and made in subfolders while Muster runs. */
function isStillAt({ root, gitDir }: RepositoryLocation, folder: string): boolean {
  const isNested = folder !== root && existsSync(join(folder, '.git'));
  return !isNested && existsSync(gitDir) && realPathOf(gitDirOf(root)) === realPathOf(gitDir);
}
