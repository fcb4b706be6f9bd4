// The files by which git knows of an unfinished merge, cherry-pick or rebase, and HEAD's log.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodePath } from '../../platform/path-bytes';
import type { GitView } from './places';
import { isObjectId } from './refs';
import type { UntrustedFolder } from './untrusted-folder';

const MAX_MESSAGE_BYTES = 1_000_000;
const COMMIT_LISTS = ['MERGE_HEAD', 'MERGE_AUTOSTASH', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'ORIG_HEAD'];
const LOG_ENTRY = /^([\da-f]{40,64}) ([\da-f]{40,64}) [^\0\t<>]*<[^\0\t<>]*> \d+ [+-]\d{4}(\t[^\0]*)?$/;

/** These hold only commits and messages, so they are copied both ways. Muster gives hooks their message in a check worktree. */
export const operationFiles = ({ isStandalone }: GitView): string[] => [
  'MERGE_MSG',
  'MERGE_MODE',
  'SQUASH_MSG',
  ...COMMIT_LISTS,
  ...(isStandalone ? ['COMMIT_EDITMSG'] : []),
];

/** These hold steps, which can run programs and move branches. The real git folder gets only what an abort needs. */
export const STEP_FOLDERS = ['rebase-merge', 'rebase-apply', 'sequencer'];

export const commitsIn = (name: string, text = ''): string[] =>
  COMMIT_LISTS.includes(name) ? text.split('\n').filter(Boolean) : [];

export function readOperationFile(view: GitView, side: UntrustedFolder, name: string): string | undefined {
  const text = side.read(view.own(name));
  return text !== undefined && text.length <= MAX_MESSAGE_BYTES && commitsIn(name, text).every(isObjectId)
    ? text
    : undefined;
}

/** By file name. Undefined if the view has no such folder. */
export function abortFiles(view: GitView, folder: string): Record<string, string> | undefined {
  if (!view.inside.stat(view.own(folder))?.isDirectory()) return undefined;
  const read = (name: string): string | undefined => view.inside.read(view.own(`${folder}/${name}`))?.trim();
  const ids = ['orig-head', 'onto', 'head', 'abort-safety'].map((name) => [name, read(name)]);
  const ref = encodePath(view.ref ?? '');
  return {
    ...Object.fromEntries(ids.filter(([, id]) => isObjectId(id))),
    ...(read('head-name') && { 'head-name': read('head-name') === ref ? ref : 'detached HEAD' }),
  };
}

export function putAbortFiles(view: GitView, folder: string, files: Record<string, string> | undefined): void {
  if (!files) return view.outside.remove(view.own(folder));
  mkdirSync(join(view.gitDir, folder), { recursive: true });
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(view.gitDir, folder, name), `${text}\n`, 'latin1');
}

/** The entries of the view's log of HEAD from an offset on. Muster tells by them what a turn has merged. */
export function newLogEntries(view: GitView, offset: number): { text: string; commits: string[]; end: number } {
  const name = view.own('logs/HEAD');
  const start = Math.min(offset, view.inside.stat(name)?.size ?? 0);
  const read = view.inside.read(name, { from: start }) ?? '';
  const whole = read.slice(0, read.lastIndexOf('\n') + 1);
  const entries = whole.split('\n').flatMap((line) => (LOG_ENTRY.test(line) ? line : []));
  return {
    text: entries.map((line) => `${line}\n`).join(''),
    commits: entries.flatMap((line) => line.split(' ', 2)).filter((id) => !/^0+$/.test(id)),
    end: start + whole.length,
  };
}
