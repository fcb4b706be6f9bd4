// Notices edits between turns, which no agent reports and which put a verdict out of date.
import { type FSWatcher, readFileSync, watch } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { AgentHandle } from '../../agents/handle';
import { nulTerminated } from '../../git/run';
import type { GitStatus } from '../git-status/reader';

const MAX_FOLDERS_EACH = 2000;
const MAX_IGNORED = 1000;
const SETTLE_MS = 50;

interface Watch {
  tree: string;
  root: string;
  /** By absolute path. */
  watchers: Map<string, FSWatcher>;
  onPath?(path: string): void;
  isPartial?: boolean;
  timer?: NodeJS.Timeout;
}

/** A quarter of the system's watches, since the user's editor needs them too. */
function watchBudget(): number {
  try {
    return Number(readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) / 4;
  } catch {
    return MAX_FOLDERS_EACH;
  }
}

/** The top, the folders with changed files, and then the others from the top down. */
async function foldersOf({ checkout, tree, files }: GitStatus): Promise<string[]> {
  const all = await checkout.storeGit.fields(['ls-tree', '-r', '-d', '-z', '--name-only', tree]);
  const depthOf = (folder: string): number => folder.split('/').length;
  const changed = files.map(({ path }) => posix.dirname(path));
  return [...new Set(['.', ...changed, ...all.sort((a, b) => depthOf(a) - depthOf(b))])];
}

export class FileWatch {
  private readonly watches = new Map<AgentHandle, Watch>();
  private readonly onEdit: (agent: AgentHandle) => void;
  private readonly budget = watchBudget();

  constructor(onEdit: (agent: AgentHandle) => void) {
    this.onEdit = onEdit;
  }

  /** The workspace's own folder has the set-up, and so the check. */
  async start(agent: AgentHandle, status: GitStatus, workspaceFolder: string): Promise<void> {
    if (this.watches.get(agent)?.tree === status.tree) return;
    // The watchers that it has stay, so that no edit falls between two sets of them.
    const own: Watch = this.watches.get(agent) ?? { tree: '', root: status.checkout.root, watchers: new Map() };
    own.tree = status.tree;
    this.watches.set(agent, own);
    const folders = await foldersOf(status);
    if (this.watches.get(agent) !== own) return;
    own.onPath ??= this.listenerFor(agent, own, status);
    const { onPath } = own;
    this.add(own, join(workspaceFolder, '.muster'), () => this.onEdit(agent));
    for (const folder of folders) this.add(own, join(own.root, folder), (name) => onPath(posix.join(folder, name)));
  }

  /** Whether it has more folders than are watched. */
  isPartial(agent: AgentHandle): boolean {
    return this.watches.get(agent)?.isPartial === true;
  }

  stop(agent: AgentHandle): void {
    const { watchers, timer } = this.watches.get(agent) ?? {};
    this.watches.delete(agent);
    clearTimeout(timer);
    for (const watcher of watchers?.values() ?? []) watcher.close();
  }

  dispose(): void {
    for (const agent of this.watches.keys()) this.stop(agent);
  }

  private add(own: Watch, folder: string, onName: (name: string) => void): void {
    if (own.watchers.has(folder)) return;
    const others = this.watches.values().reduce((sum, each) => sum + (each === own ? 0 : each.watchers.size), 0);
    own.isPartial ||= own.watchers.size >= Math.max(2, Math.min(MAX_FOLDERS_EACH, (this.budget - others) / 4));
    if (own.isPartial) return;
    try {
      const watcher = watch(folder, { persistent: false }, (_, name) => onName(name ?? ''));
      own.watchers.set(
        folder,
        watcher.on('error', () => {}),
      );
    } catch (error) {
      own.isPartial ||= !['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
    }
  }

  /** Git is asked once about each path, so that a server that keeps writing its log starts no process. */
  private listenerFor(agent: AgentHandle, own: Watch, { checkout }: GitStatus): (path: string) => void {
    const ignored = new Set<string>();
    const touched = new Set<string>();
    const isLive = (): boolean => this.watches.get(agent) === own;
    // A folder may be new, or have been deleted and made again, which ends its watcher.
    const watchAgain = async (path: string): Promise<void> => {
      const folder = join(own.root, path);
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => undefined);
      own.watchers.get(folder)?.close();
      own.watchers.delete(folder);
      if (!entries || !isLive()) return;
      this.add(own, folder, (name) => onPath(posix.join(path, name)));
      for (const entry of entries) if (entry.isDirectory() && path !== '.') onPath(posix.join(path, entry.name));
    };
    const settle = async (): Promise<void> => {
      const paths = new Set(touched);
      touched.clear();
      const options = { input: nulTerminated([...paths]), expect: [1] };
      const found = await checkout.git.fields(['check-ignore', '-z', '--stdin'], options).catch(() => []);
      for (const path of found) if (ignored.size < MAX_IGNORED) ignored.add(path);
      const edited = paths.difference(new Set(found));
      for (const path of edited) await watchAgain(path);
      own.timer = touched.size > 0 && isLive() ? setTimeout(settle, SETTLE_MS) : undefined;
      if (edited.size > 0) this.onEdit(agent);
    };
    const onPath = (path: string): void => {
      if (ignored.has(path) || posix.basename(path) === '.git' || !isLive()) return;
      touched.add(path);
      own.timer ??= setTimeout(settle, SETTLE_MS);
    };
    return onPath;
  }
}
