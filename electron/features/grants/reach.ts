// Words with which a command would do more than its pattern suggests. This judges the text, and is no sandbox.
import { matchesGlob, resolve } from 'node:path';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { ShellWord, SimpleCommand } from '../../platform/shell-syntax';

/** The system opens no longer path. */
const MAX_PATH_CHARS = 4096;

/** Options of git, npm, ripgrep, find, go and make that name a program to run or a file to write. */
const RISKY_OPTIONS = new Set(
  `exec execdir ok okdir pre hostname-bin upload-pack receive-pack open-files-in-pager script-shell node-options
  toolexec vettool eval output`.split(/\s+/),
);

/** npm and git also take the start of an option's name. Its first word alone, such as `--host`, is usually another option. */
export function isRiskyOption({ value }: ShellWord): boolean {
  const name = /^--?([\w-]+)(=|$)/.exec(value)?.[1] ?? '';
  return (
    RISKY_OPTIONS.has(name) || (/\w-/.test(name) && RISKY_OPTIONS.values().some((risky) => risky.startsWith(name)))
  );
}

/** The word itself, and what follows an option in `--file=PATH` or `-fPATH`. */
function pathsIn({ value }: ShellWord): string[] {
  const paths = [value, value.slice(value.indexOf('=') + 1), value.replace(/^-[a-z]+(?=[/.~])/i, '')];
  return [...new Set(paths)];
}

/** Whether it goes up a folder. In some shells a glob such as `.*` matches `..`. */
const climbs = (word: ShellWord): boolean =>
  pathsIn(word).some((path) =>
    path.split('/').some((name) => name === '..' || (word.isGlob && /^\.\.?[*?[]/.test(name))),
  );

/** Whether it names `.git` or a path in it. A glob matches that name only if it starts with the dot. */
const namesGit = ({ value, isGlob }: ShellWord): boolean =>
  value
    .split('/')
    .some(
      (name) => /^\.git$/i.test(name) || (isGlob && name.startsWith('.') && matchesGlob('.git', name.toLowerCase())),
    );

/** The folders that an agent works in. */
export class Folders {
  private readonly cwd: string;
  private readonly all: string[];
  private readonly judged = new Map<ShellWord, boolean>();

  constructor(cwd: string, extra: readonly string[]) {
    this.cwd = cwd;
    this.all = [cwd, ...extra].map(realPathOf);
  }

  /** Whether the word names a path outside them, or among git's own files, where a hook could be planted. */
  isOutOfReach(word: ShellWord): boolean {
    const isOut =
      this.judged.get(word) ?? (climbs(word) || namesGit(word) || pathsIn(word).some((path) => !this.has(path)));
    this.judged.set(word, isOut);
    return isOut;
  }

  /** Whether a word that starts with `folder` stays there, or in the agent's folders, and out of any `.git` below. */
  staysIn(folder: string, word: ShellWord): boolean {
    const rest = { ...word, value: word.value.slice(folder.length) };
    if (climbs(rest) || namesGit(rest) || word.value.length > MAX_PATH_CHARS) return false;
    const realPath = (path: string): string => realPathOf(resolve(this.cwd, path));
    return isInside(realPath(folder), realPath(word.value)) || this.has(word.value);
  }

  /** Whether the commands after this one may run in a folder that is not the agent's. */
  areLeftBy({ variables, program, args }: SimpleCommand): boolean {
    if (!['cd', 'chdir', 'pushd'].includes(program.value)) return false;
    const [folder, ...others] = args;
    if (!folder || others.length + variables.length > 0 || folder.isGlob) return true;
    return /^([-+]|$)/.test(folder.value) || this.isOutOfReach(folder);
  }

  private has(path: string): boolean {
    if (/^~|(^|\/)\.git\//i.test(path)) return false;
    if (path === '/dev/null' || path.length > MAX_PATH_CHARS) return true;
    const real = realPathOf(resolve(this.cwd, path));
    return this.all.some((folder) => isInside(folder, real));
  }
}
