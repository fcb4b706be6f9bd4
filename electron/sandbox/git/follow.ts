// A runner's part in keeping a view current, which needs no host.
import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';
import { serial } from '../../platform/serial';
import type { SandboxEvent } from '../policy';
import type { GitView } from './places';
import { refFolders } from './refs';
import { readState, sync } from './sync';

/** One git command writes several files. */
const DEBOUNCE_MS = 40;
const MAX_WATCHED_REF_FOLDERS = 100;

/** Returns the function that stops following, after a last pass. `current` gives the view as it is recorded. */
export function followView(current: () => GitView, report: (event: SandboxEvent) => void): () => Promise<void> {
  const startedAt = Date.now();
  const watchers = new Map<string, FSWatcher>();
  const inOrder = serial();
  let timer: NodeJS.Timeout | undefined;

  const watchFolders = (view: GitView): void => {
    const wanted = new Map<string, string>();
    for (const side of [view.outside, view.inside])
      for (const name of ['.', view.own('.'), ...refFolders(side).slice(0, MAX_WATCHED_REF_FOLDERS)]) {
        const stats = side.stat(name);
        // Git deletes a folder of refs that is empty, and makes it again.
        if (stats?.isDirectory()) wanted.set(`${stats.dev} ${stats.ino} ${stats.birthtimeMs}`, join(side.path, name));
      }
    for (const [key, watcher] of watchers) if (!wanted.has(key) && watchers.delete(key)) watcher.close();
    for (const [key, path] of wanted)
      try {
        if (!watchers.has(key)) watchers.set(key, watch(path, { persistent: false }, passSoon).on('error', passSoon));
      } catch {
        // It has just been deleted, which its parent's watcher reports.
      }
  };
  const pass = (): Promise<void> =>
    inOrder(async () => {
      timer = undefined;
      const view = current();
      watchFolders(view);
      await sync(view);
      for (const { at, message } of readState(view).notices)
        if (at >= startedAt) report({ type: 'git-refused', message });
    }).catch(() => {
      // The worktree is gone, or its view cannot be read. The host reports either when it next uses git there.
    });
  const passSoon = (): void => {
    timer ??= setTimeout(pass, DEBOUNCE_MS).unref();
  };
  void pass();
  return async () => {
    await pass();
    clearTimeout(timer);
    for (const watcher of watchers.values()) watcher.close();
  };
}
