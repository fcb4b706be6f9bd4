// Shows the repository's refs in a view. A ref that only the view has, such as its stash, stays there.

import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { decodePath, encodePath } from '../../platform/path-bytes';
import { swapText } from './files';
import type { GitView } from './places';
import type { UntrustedFolder } from './untrusted-folder';

const MAX_FOLDERS = 2000;
const MAX_REF_BYTES = 1000;
/** The user's stash is not shown, so that `git stash pop` cannot take it. */
const SHOWN = /^refs\/(heads|remotes|tags|notes|replace)\//;
const PACKED = /^([\da-f]{40}|[\da-f]{64}) (refs\/(?!.*\.\.)[^\0- ]+)$/gm;

export const isObjectId = (text: string | undefined): text is string => /^([\da-f]{40}|[\da-f]{64})$/.test(text ?? '');

export const branchName = (ref: string): string => ref.replace('refs/heads/', '');

/** By name: an object's id, or `ref: NAME`. */
export type Refs = Map<string, string>;

const parsePacked = (text = ''): Refs =>
  new Map(text.matchAll(PACKED).map(([, id = '', name = '']) => [decodePath(name), id]));

const formatPacked = (refs: Refs): string =>
  encodePath([...refs].map(([name, id]) => (isObjectId(id) ? `${id} ${name}\n` : '')).join(''));

/** Nearest to `refs` first. */
export function refFolders(side: UntrustedFolder): string[] {
  const folders = ['refs'];
  for (const folder of folders)
    for (const entry of side.list(folder))
      if (entry.isDirectory() && folders.length < MAX_FOLDERS) folders.push(`${folder}/${entry.name}`);
  return folders;
}

export class RefFiles {
  /** The text of each ref that has a file of its own. */
  readonly loose = new Map<string, string>();
  readonly packedText: string | undefined;
  readonly packed: Refs;
  readonly all: Refs;

  /** Git packs a ref before it deletes its file, so the files are read first. */
  constructor(side: UntrustedFolder) {
    for (const folder of refFolders(side))
      for (const { name } of side.list(folder)) {
        const text = name.endsWith('.lock') ? undefined : side.read(`${folder}/${name}`, { maxBytes: MAX_REF_BYTES });
        if (text !== undefined) this.loose.set(`${folder}/${name}`, text);
      }
    this.packedText = side.read('packed-refs');
    this.packed = parsePacked(this.packedText);
    this.all = new Map([...this.packed, ...[...this.loose].map(([name, text]) => [name, text.trim()] as const)]);
  }

  idOf(name: string | undefined): string | undefined {
    const value = this.all.get(name ?? '');
    return isObjectId(value) ? value : undefined;
  }
}

/** The real refs as they were last shown. */
function readShown(view: GitView): Refs {
  const path = view.scratch('shown-refs');
  return parsePacked(existsSync(path) ? readFileSync(path, 'latin1') : '');
}

/** The stash and the branches that only the view has. */
export function ownRefs(view: GitView, inside = new RefFiles(view.inside)): string[] {
  const shown = readShown(view);
  return [...inside.all.keys()].filter(
    (name) => /^refs\/(stash$|heads\/)/.test(name) && name !== view.ref && !shown.has(name) && inside.idOf(name),
  );
}

/**
 * Puts back every real branch but the view's own. What the sandbox has fetched stays until the real ref changes.
 * `moved` has the branches that the sandbox had changed, and `isDone` is false if git held a lock.
 */
export function showRefs(view: GitView, inside: RefFiles, outside: RefFiles): { moved: string[]; isDone: boolean } {
  const before = readShown(view);
  const real = new Map([...outside.all].filter(([name]) => SHOWN.test(name) && name !== view.ref));
  const packed = new Map(inside.packed);
  const loose = new Map<string, string | undefined>();
  const moved: string[] = [];
  for (const name of new Set([...before.keys(), ...real.keys()])) {
    const [was, now, seen] = [before.get(name), real.get(name), inside.all.get(name)];
    const isBranch = name.startsWith('refs/heads/');
    if (name === view.ref || seen === now || (seen && !isBranch && was === now)) continue;
    if (isBranch && seen && was && seen !== was) moved.push(name);
    if (isObjectId(now)) packed.set(name, now);
    else packed.delete(name);
    if (now?.startsWith('ref: ')) loose.set(name, `${now}\n`);
    else if (inside.loose.has(name)) loose.set(name, undefined);
  }
  const text = formatPacked(packed);
  const isDone =
    (text === formatPacked(inside.packed) || swapText(view, view.inside, 'packed-refs', inside.packedText, text)) &&
    [...loose].every(([name, next]) => swapText(view, view.inside, name, inside.loose.get(name), next));
  if (isDone && formatPacked(real) !== formatPacked(before)) {
    writeFileSync(view.scratch('shown-refs.new'), formatPacked(real), 'latin1');
    renameSync(view.scratch('shown-refs.new'), view.scratch('shown-refs'));
  }
  return { moved, isDone };
}
