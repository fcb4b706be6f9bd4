// The parts of a view that never come out of it: its folders, its config, and its links to what git only reads.

import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { encodePath } from '../../platform/path-bytes';
import { writeInside } from './files';
import type { GitView } from './places';
import { UntrustedFolder } from './untrusted-folder';

const HOOKS_COPY = 'muster-hooks';
/** What git writes as it works. The view has its own, and links to all else. */
const OWN =
  /^(objects|refs|logs|worktrees|modules|lfs|rr-cache|index|sequencer|(packed-refs|gc\.|rebase-|muster-|fsmonitor).*|[A-Z_]+|.*\.lock)$/;

/** A hook may be a relative link, so the folder is mounted in its usual place rather than linked. */
export const mountedFolders = ({ outside }: GitView): string[] =>
  outside.stat('hooks')?.isDirectory() ? ['hooks'] : [];

/** The git folders of the worktree's submodules. */
export function submoduleFolders(view: GitView, within = view.own('modules')): string[] {
  return view.outside.list(within).flatMap((entry) => {
    const name = join(within, entry.name);
    if (!entry.isDirectory()) return [];
    return view.outside.stat(`${name}/HEAD`)
      ? [name, ...submoduleFolders(view, `${name}/modules`)]
      : submoduleFolders(view, name);
  });
}

function copy(view: GitView, name: string, text = view.outside.read(name)): void {
  if (text && view.inside.read(name) !== text) writeInside(view, name, text);
}

/** Installers run `git config`, which replaces this copy. That lasts until the real config changes. */
function copyConfig(view: GitView, name: string, digests: Record<string, string>): void {
  const text = readFileSync(join(view.commonDir, name), 'latin1');
  const digest = createHash('sha256').update(text).digest('hex');
  if (digests[name] !== digest || !view.inside.stat(name)) writeInside(view, name, text, 0o444);
  digests[name] = digest;
}

function link(view: GitView, name: string): void {
  if (view.inside.stat(name)) return;
  const real = join(view.commonDir, name);
  const isLink = lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  view.inside.make(name, (path) => symlinkSync(isLink ? readlinkSync(real) : join(view.realShownAt, name), path));
}

function linkEntries(view: GitView, folder: string, except: RegExp): void {
  for (const { name } of view.outside.list(folder)) if (!except.test(name)) link(view, join(folder, name));
}

/** Copies a folder of generated hooks into the view, and returns the copy's path. The copy never comes out. */
export function copyHooks(view: GitView, folder: string): string {
  const hooks = new UntrustedFolder(folder);
  view.inside.makeFolder(HOOKS_COPY);
  for (const { name } of hooks.list('.')) {
    const text = hooks.read(name);
    if (text !== undefined) writeInside(view, `${HOOKS_COPY}/${name}`, text, hooks.stat(name)?.mode);
  }
  return join(view.inside.path, HOOKS_COPY);
}

/** Makes what is missing, so it also repairs a view that the sandbox has emptied. `digests` are those of the copied configs. */
export function layOut(view: GitView, digests: Record<string, string>): void {
  for (const name of ['objects/pack', 'refs/heads', 'refs/tags', view.own('.'), ...mountedFolders(view)])
    view.inside.makeFolder(name);
  copy(view, 'objects/info/alternates', encodePath(`${join(view.realShownAt, 'objects')}\n`));
  if (!view.isStandalone) for (const name of ['HEAD', view.own('commondir'), view.own('gitdir')]) copy(view, name);
  copyConfig(view, 'config', digests);
  link(view, 'hooks');
  for (const folder of ['.', view.own('.')]) linkEntries(view, folder, OWN);
  // A submodule can only be read, but even `git submodule update` with nothing to do writes its config.
  for (const folder of submoduleFolders(view)) {
    copy(view, `${folder}/HEAD`);
    copyConfig(view, `${folder}/config`, digests);
    linkEntries(view, folder, /^modules$|\.lock$/);
  }
}
