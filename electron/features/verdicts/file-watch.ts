// Notices edits between turns, which no agent reports and which put a verdict out of date.
import { type FSWatcher, watch } from 'node:fs';
import { join, posix } from 'node:path';
import type { AgentHandle } from '../../agents/handle';
import { nulTerminated } from '../../git/run';
import type { GitStatus } from '../git-status/reader';

/** The system's watches are few, and the user's editor needs them too. */
const MAX_FOLDERS_EACH = 200;
const MAX_FOLDERS = 2000;
const MAX_IGNORED = 1000;
const SETTLE_MS = 50;

interface Watch {
  tree: string;
  watchers: FSWatcher[];
  timer?: NodeJS.Timeout;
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

  constructor(onEdit: (agent: AgentHandle) => void) {
    this.onEdit = onEdit;
  }

  async start(agent: AgentHandle, status: GitStatus): Promise<void> {
    if (this.watches.get(agent)?.tree === status.tree) return;
    this.stop(agent);
    const own: Watch = { tree: status.tree, watchers: [] };
    this.watches.set(agent, own);
    const folders = await foldersOf(status);
    if (this.watches.get(agent) !== own) return;
    const inUse = this.watches.values().reduce((sum, { watchers }) => sum + watchers.length, 0);
    const onPath = this.listenerFor(agent, own, status);
    for (const folder of folders.slice(0, Math.max(1, Math.min(MAX_FOLDERS_EACH, (MAX_FOLDERS - inUse) / 4)))) {
      const onChange = (_: string, name: string | null): void => onPath(posix.join(folder, name ?? ''));
      try {
        own.watchers.push(
          watch(join(status.checkout.root, folder), { persistent: false }, onChange).on('error', () => {}),
        );
      } catch {
        // The folder is gone, or no watch is left. An edit there is seen at the next refresh.
      }
    }
  }

  stop(agent: AgentHandle): void {
    const { watchers = [], timer } = this.watches.get(agent) ?? {};
    this.watches.delete(agent);
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  }

  dispose(): void {
    for (const agent of this.watches.keys()) this.stop(agent);
  }

  /** Git is asked once about each path, so that a server that keeps writing its log starts no process. */
  private listenerFor(agent: AgentHandle, own: Watch, { checkout }: GitStatus): (path: string) => void {
    const ignored = new Set(['.git']);
    const touched = new Set<string>();
    const settle = async (): Promise<void> => {
      const paths = [...touched];
      touched.clear();
      const options = { input: nulTerminated(paths), expect: [1] };
      const found = await checkout.git.fields(['check-ignore', '-z', '--stdin'], options).catch(() => []);
      for (const path of found) if (ignored.size < MAX_IGNORED) ignored.add(path);
      own.timer = touched.size > 0 && this.watches.get(agent) === own ? setTimeout(settle, SETTLE_MS) : undefined;
      if (found.length < paths.length) this.onEdit(agent);
    };
    return (path) => {
      if (ignored.has(path)) return;
      touched.add(path);
      own.timer ??= setTimeout(settle, SETTLE_MS);
    };
  }
}
