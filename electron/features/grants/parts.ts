// The parts of a command line, each with the folders that it may run in and what the other parts may do to the disk.
import { basename, dirname, isAbsolute, join } from 'node:path';
import { readShellLine, type ShellWord, type SimpleCommand, wordsIn } from '../../platform/shell-syntax';
import { DiskWalk, UnknownPath } from './disk-walk';
import { changesFolder, copiesInto, followsLinks, linkSources, runsInPackage, runsInWorkspaces } from './programs';
import { type Folders, type Place, Reach, valuesOfOption } from './reach';

/** Each word is looked up on the disk, so a longer command is not matched at all. */
const MAX_COMMAND_CHARS = 20_000;
const MAX_WORDS = 500;
/** Each `cd` that may fail doubles the folders that the shell may be in. */
const MAX_FOLDERS = 200;
/** After a pipe or a single `&`, a part runs while earlier ones still do. */
const RUNS_AT_ONCE = /(?<![&|])[&|](?![&|])|\|&/;
/** After any other option, a glob is a list of files, as in `ls -l src/*`. */
const FOLDER_OPTION = /^(-[cw]|--(prefix|cwd|project|workspace|work-tree|\w*(dir|root)\w*))$/i;

const TOO_LONG = 'It is too long.';
const LEAVES = "It may change to a folder outside the agent's own.";
const STARTS_ELSEWHERE = "An earlier command may have left its shell outside the agent's folders.";
const WRITES_OUT = "It may write through a link that leads out of the agent's folders.";
const TOO_MANY = 'It has too many files or folders to check.';

export interface Part extends SimpleCommand {
  reach: Reach;
}

function distinct(folders: string[]): string[] {
  const all = [...new Set(folders)];
  if (all.length > MAX_FOLDERS) throw new UnknownPath();
  return all;
}

/** The one word of a plain `cd` or `pushd`. */
function targetOf({ variables, program, args }: SimpleCommand): ShellWord | undefined {
  const [folder, ...others] = args;
  const isPlain = /^(cd|chdir|pushd)$/.test(program.value) && others.length + variables.length === 0;
  return isPlain && folder && !folder.isGlob && !/^([-+]|$)/.test(folder.value) ? folder : undefined;
}

/** Follows one command line from part to part. */
class LineWalk {
  private readonly disk = new DiskWalk();
  private readonly folders: Folders;
  /** Where the shell may be. None if that is not known. */
  private current: string[];
  private visited: string[];

  constructor(folders: Folders) {
    this.folders = folders;
    this.current = folders.starts.every((folder) => folders.has(folder)) ? folders.starts : [];
    this.visited = this.current;
  }

  /** `mustSucceed` says of each command whether those after it run only if it has, in the same shell. */
  partsOf(commands: SimpleCommand[], mustSucceed: boolean[], runsAtOnce: boolean): Part[] | string {
    const placed: { command: SimpleCommand; place: Place; movesLinks: boolean }[] = [];
    for (const [index, command] of commands.entries()) {
      const isCertain = mustSucceed[index] ?? false;
      const namesItsFolder = isCertain && isAbsolute(targetOf(command)?.value ?? '');
      if (this.current.length === 0 && !namesItsFolder) return STARTS_ELSEWHERE;
      const place = this.placeOf(command);
      if (copiesInto(command) && this.copiesOntoLink(command, place)) return WRITES_OUT;
      placed.push({ command, place, movesLinks: commands.length > 1 && this.movesLinks(command, place) });
      if (changesFolder(command) && !this.changeFolder(command, isCertain)) return LEAVES;
    }
    const parts: Part[] = [];
    for (const [index, { command, place }] of placed.entries()) {
      const mayHaveNewLinks = placed.some(
        ({ movesLinks }, other) => movesLinks && (runsAtOnce ? other !== index : other < index),
      );
      if (mayHaveNewLinks && targetOf(command)) return LEAVES;
      parts.push({ ...command, reach: new Reach(this.folders, this.disk, { ...place, mayHaveNewLinks }) });
    }
    return parts;
  }

  /** False if the shell may then be outside the agent's folders. */
  private changeFolder(command: SimpleCommand, isCertain: boolean): boolean {
    if (command.program.value === 'popd' && command.args.length === 0) {
      this.current = this.visited;
      return true;
    }
    const target = targetOf(command);
    if (!target || new Reach(this.folders, this.disk, { bases: this.current }).refusalOf(target)) return false;
    const reached = (isAbsolute(target.value) ? ['/'] : this.current).map((from) =>
      this.disk.resolve(from, target.value),
    );
    this.current = distinct(isCertain ? reached : [...this.current, ...reached]);
    this.visited = distinct([...this.visited, ...reached]);
    return true;
  }

  private placeOf(command: SimpleCommand): Place {
    let bases = runsInPackage(command) ? distinct(this.current.flatMap((from) => this.packagesAt(from))) : this.current;
    if (runsInWorkspaces(command)) bases = distinct(bases.flatMap((from) => [from, ...this.packagesBelow(from)]));
    // Any option that takes a folder may change to it, as `git -C`, `npm --prefix` and `make --directory` do.
    for (const [index, { value, isGlob }] of command.args.entries()) {
      const before = command.args[index - 1]?.value ?? '';
      const named = value.startsWith('-') ? valuesOfOption(value) : /^--?\w[^=]*$/.test(before) ? [value] : [];
      const foldersAt = (from: string, path: string): string[] =>
        isGlob && FOLDER_OPTION.test(before) ? this.pathsOf(from, path) : [this.disk.resolve(from, path)];
      const reached = named.flatMap((path) => bases.flatMap((from) => foldersAt(from, path)));
      bases = distinct([...bases, ...reached.filter((real) => this.disk.isFolder(real))]);
    }
    if (!followsLinks(command)) return { bases };
    // A search takes its own folder unless a path follows what it looks for.
    const [, ...paths] = command.args.filter(({ value }) => !value.startsWith('-'));
    const last = paths.at(-1)?.value;
    const hasPath = last !== undefined && bases.some((from) => this.pathsOf(from, last).length > 0);
    return { bases, followsLinks: true, searchesBase: !hasPath };
  }

  /** The real paths of the files that exist at a path or a glob. */
  private pathsOf(from: string, path: string): string[] {
    return this.disk.expand(from, path).map(({ real }) => real);
  }

  /** The folder, and those above it up to the nearest package. */
  private packagesAt(folder: string): string[] {
    const isLast = this.disk.exists(`${folder}/package.json`) || !this.folders.has(dirname(folder)) || folder === '/';
    return isLast ? [folder] : [folder, ...this.packagesAt(dirname(folder))];
  }

  private packagesBelow(folder: string): string[] {
    return ['*', '*/*', '*/*/*']
      .flatMap((depth) => this.disk.expand(folder, `${depth}/package.json`, 'node_modules'))
      .map(({ real }) => dirname(real))
      .filter((real) => this.folders.has(real));
  }

  private copiesOntoLink({ args }: SimpleCommand, { bases }: Place): boolean {
    const { disk, folders } = this;
    const isOut = (real: string): boolean => !folders.has(real);
    const values = args.map(({ value }) => value);
    const isLastTarget = !values.some((value) => /^(-[a-z]*t|--t)/.test(value));
    const operands = values.filter((value) => !value.startsWith('-'));
    const sources = isLastTarget ? operands.slice(0, -1) : operands;
    // With `-t` the target is among the bases, as the folder of an option.
    const targets = isLastTarget ? bases.flatMap((from) => this.pathsOf(from, operands.at(-1) ?? '')) : bases;
    const matched = sources.flatMap((path) => bases.flatMap((from) => disk.expand(from, path).map(({ text }) => text)));
    // `cp -T` merges a source with the target itself.
    const names = values.some((value) => /^(-[a-z]*T|--no-t)/.test(value)) ? ['.'] : [...sources, ...matched];
    return distinct(targets.filter((real) => disk.isFolder(real) && !isOut(real))).some((target) =>
      names
        .map((name) => disk.resolve(target, basename(name)))
        .some((real) => isOut(real) || disk.linksBelow(real).some(isOut)),
    );
  }

  private movesLinks(command: SimpleCommand, { bases }: Place): boolean {
    const sources = linkSources(command);
    return sources === 'any' || sources.some(({ value }) => bases.some((from) => this.holdsLink(from, value)));
  }

  private holdsLink(from: string, path: string): boolean {
    // The home folder is not looked into.
    if (path.startsWith('~')) return true;
    const start = isAbsolute(path) ? '/' : from;
    return this.disk
      .expand(from, path)
      .some(({ text, real }) => real !== join(start, text) || !this.disk.linksBelow(real).next().done);
  }
}

/** Returns the reason if no pattern can match the line. */
export function partsOf(command: string, folders: Folders): Part[] | string {
  if (command.length > MAX_COMMAND_CHARS) return TOO_LONG;
  const line = readShellLine(command);
  if (line.obstacle !== undefined) return `It has ${line.obstacle}.`;
  const { commands, mustSucceed } = line;
  if (commands.length === 0) return 'It runs no program.';
  if (commands.flatMap(wordsIn).length > MAX_WORDS) return TOO_LONG;
  try {
    return new LineWalk(folders).partsOf(commands, mustSucceed, RUNS_AT_ONCE.test(command));
  } catch (error) {
    if (error instanceof UnknownPath) return TOO_MANY;
    throw error;
  }
}
