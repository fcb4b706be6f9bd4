// Words with which a command would do more than its pattern suggests. This reads the text and the disk, and is no sandbox.
import { homedir } from 'node:os';
import { isAbsolute, join, matchesGlob, relative } from 'node:path';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { ShellWord } from '../../platform/shell-syntax';
import { type DiskWalk, UnknownPath } from './disk-walk';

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

/** What follows the option in `--file=PATH`, `-fPATH` or `-xfPATH`. */
export function valuesOfOption(value: string): string[] {
  const letters = /^-([a-z\d]{1,20})/i.exec(value)?.[1] ?? '';
  const attached = [...letters].map((_, index) => value.slice(index + 2));
  return [...attached, value.includes('=') ? value.slice(value.indexOf('=') + 1) : ''].filter(Boolean);
}

/** The word itself, an option's value, and the path in `@PATH`, `file://PATH`, `PATH:12` or `PATH,PATH`. */
function pathsIn({ value }: ShellWord): string[] {
  const whole = [value, ...valuesOfOption(value)].flatMap((path) => [path, path.replace(/^(@|file:\/\/)/, '')]);
  const listed = /\s/.test(value) ? [] : whole.flatMap((path) => path.split(/[=,:]@?/));
  // A piece such as `//host` of an address, or `~1` of a revision, is no path.
  return [...new Set([...whole, ...listed.filter((path) => /^[^/~]/.test(path))])];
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

const hasGit = (path: string): boolean => /(^|\/)\.git(\/|$)/i.test(path);
const isBelow = (folder: string, real: string): boolean => isInside(folder, real) && !hasGit(relative(folder, real));

/** An option with no room for a path. */
const isBareOption = ({ value }: ShellWord): boolean => /^(--[\w-]*|-[a-z]?\d*)$/i.test(value);

/** The folders that an agent works in. */
export class Folders {
  readonly cwd: string;
  /** Where its shell may be as a command starts. None if that is not known. */
  readonly starts: string[];
  private readonly all: string[];

  constructor(cwd: string, extra: readonly string[], starts: readonly string[] = [cwd]) {
    this.cwd = realPathOf(cwd);
    this.starts = starts.map(realPathOf);
    this.all = [cwd, ...extra].map(realPathOf);
  }

  /** Git's own files do not count, since a hook could be planted there. */
  has(real: string): boolean {
    return this.all.some((folder) => isBelow(folder, real));
  }
}

/** The state in which one part of a command line would run. */
export interface Place {
  /** The real folders from which it may take a relative path. */
  bases: string[];
  /** Another part may make or move a link first. */
  mayHaveNewLinks?: boolean;
  /** It follows the links inside a folder that it is given. */
  followsLinks?: boolean;
  /** It also does so in its own folder, without being given that. */
  searchesBase?: boolean;
}

const OUTSIDE = "a path outside the agent's folders or in .git";
const NEW_LINK = 'a path at which another part of the command may put a link';
const UNKNOWN = 'a path with too many files or links to check';

/** Where the words of one part lead. */
export class Reach {
  private readonly folders: Folders;
  private readonly disk: DiskWalk;
  private readonly place: Place;
  private readonly judged = new Map<string, string | undefined>();

  constructor(folders: Folders, disk: DiskWalk, place: Place) {
    this.folders = folders;
    this.disk = disk;
    this.place = place;
  }

  /** Why a `*` cannot stand for the word. `named` is the folder that its pattern starts it with, as in `/var/log/*`. */
  refusalOf(word: ShellWord, named = ''): string | undefined {
    const key = `${named}\0${word.text}`;
    if (!this.judged.has(key)) this.judged.set(key, this.judge(word, named));
    return this.judged.get(key);
  }

  /** A word that a pattern writes out names a path in the agent's own folder. From another folder it may be a link. */
  isDiverted(word: ShellWord): boolean {
    const { folders, disk, place } = this;
    if (place.bases.every((base) => base === folders.cwd)) return false;
    const leadsOut = (bases: string[]): boolean => !!new Reach(folders, disk, { bases }).refusalOf(word);
    const key = `written\0${word.text}`;
    if (!this.judged.has(key))
      this.judged.set(key, leadsOut(place.bases) && !leadsOut([folders.cwd]) ? OUTSIDE : undefined);
    return this.judged.get(key) !== undefined;
  }

  private judge(word: ShellWord, named: string): string | undefined {
    try {
      if (named ? this.leavesNamed(word, named) : this.leadsOut(word)) return OUTSIDE;
      return this.place.mayHaveNewLinks && !isBareOption(word) ? NEW_LINK : undefined;
    } catch (error) {
      if (error instanceof UnknownPath) return UNKNOWN;
      throw error;
    }
  }

  private leadsOut(word: ShellWord): boolean {
    if (climbs(word) || namesGit(word)) return true;
    const paths = [...pathsIn(word), ...(this.place.searchesBase ? ['.'] : [])];
    return paths.some((path) => {
      if (/^~|(^|\/)\.git\//i.test(path)) return true;
      // An option such as `--exclude-dir=.git` opens nothing in there.
      return !['/dev/null', '.git'].includes(path) && this.escapes(word, path, []);
    });
  }

  private leavesNamed(word: ShellWord, named: string): boolean {
    const rest = { ...word, value: word.value.slice(named.length) };
    if (climbs(rest) || namesGit(rest)) return true;
    // In `--config=conf/*` the folder comes after the option.
    const start = /^([\w-]+=|-[a-z])/i.exec(named)?.[0].length ?? 0;
    const inHome = (path: string): string => (word.text.startsWith('~/') ? homedir() + path.slice(1) : path);
    const [folder = '', path = ''] = [named, word.value].map((text) => inHome(text.slice(start)));
    if (/^[-~]/.test(folder)) return this.leadsOut(word);
    // The agent could put a link in place of a folder among its own, so such a name stands only for itself.
    const written = join(isAbsolute(folder) ? '/' : this.folders.cwd, folder);
    return this.escapes(word, path, [this.folders.has(written) ? written : this.disk.resolve('/', written)]);
  }

  /** Whether the path, or a file that it stands for, is neither in the agent's folders nor in the `named` ones. */
  private escapes(word: ShellWord, path: string, named: string[]): boolean {
    const { disk, folders, place } = this;
    if (path.length > MAX_PATH_CHARS) return false;
    // A test runner or a linter expands a quoted glob itself, and leaves out node_modules.
    const isGlob = word.isGlob || /^\S*\*\S*$/.test(path);
    return (isAbsolute(path) ? ['/'] : place.bases).some((base) => {
      // A folder outside is a base only where a pattern writes it out, as in `git -C /srv/site log *`.
      const allowed = isAbsolute(path) || folders.has(base) ? named : [...named, base];
      const isOut = (real: string): boolean => !folders.has(real) && !allowed.some((folder) => isBelow(folder, real));
      const found = isGlob ? disk.expand(base, path, word.isGlob ? undefined : 'node_modules') : [];
      // The program would take such a file for an option.
      if (word.isGlob && !isAbsolute(path) && !path.startsWith('./') && found.some(({ text }) => text.startsWith('-')))
        return true;
      const reals = [disk.resolve(base, path), ...found.map(({ real }) => real)];
      return reals.some((real) => isOut(real) || (place.followsLinks && disk.linksBelow(real).some(isOut)));
    });
  }
}
