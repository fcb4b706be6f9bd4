// What well-known programs do with links and folders, as far as their words show it.
import { basename } from 'node:path';
import type { ShellWord, SimpleCommand } from '../../platform/shell-syntax';

/** Their arguments are another command. */
const WRAPPERS =
  /^(command|builtin|eval|exec|noglob|env|sudo|doas|time|timeout|nice|nohup|xargs|find|busybox|npx|(ba|z|da)?sh)$/;
const FOLDER_CHANGERS = /^(cd|chdir|pushd|popd)$/;
const PACKAGE_MANAGERS = /^(npm|npx|pnpm|yarn|bun)$/;
/** These make links, unpack files that may be links, or change what a glob matches. */
const LINK_MAKERS = /^(ln|link|(bsd|g)?tar|unzip|unrar|7z[ar]?|cpio|pax|patch|rename|stow|shopt|setopt)$/;
const COPIERS = /^(mv|cp|rsync|ditto)$/;
const GIT_CHECKOUTS =
  /^(checkout(-index)?|switch|restore|reset|stash|apply|am|merge|pull|rebase|revert|cherry-pick|clone|worktree|submodule|bisect|read-tree|sparse-checkout)$/;
const GIT_LEAVES_FILES = /^(checkout -[bB] \S+|switch -[cC] \S+|(stash|worktree) (list|show)\b.*)$/;

/** By program, the options with which it follows the links inside the folders that it is given. */
const FOLLOWING_OPTIONS: [program: RegExp, option: RegExp][] = [
  [/^[ef]?grep$/, /^(-[a-zA-Z]*[RS]|--der)/],
  [/^(rg|fd|find|du|ls|cp|rsync|chown|chmod)$/, /^(-[a-zA-Z]*L|--?follow|--der|--copy-(unsafe-)?links)/],
  [/^tree$/, /^-[a-zA-Z]*l/],
  [/^(bsd|g)?tar$/, /^(-?[a-zA-Z]*h[a-zA-Z]*$|--der)/],
  [/^(diff|zip|scp)$/, /^/],
];

const valuesOf = (words: ShellWord[]): string[] => words.map(({ value }) => value);
const isWrapper = ({ program }: SimpleCommand): boolean => WRAPPERS.test(basename(program.value));

/** The program, and behind a wrapper each word that could be one. */
function programsIn(command: SimpleCommand): string[] {
  const inner = isWrapper(command) ? valuesOf(command.args).flatMap((value) => value.split(/[\s;&|()]+/)) : [];
  return [command.program.value, ...inner].map((path) => basename(path));
}

const runs = (command: SimpleCommand, names: RegExp): boolean => programsIn(command).some((name) => names.test(name));

/** Whether it may change the shell's folder, or what a later `cd` means. */
export const changesFolder = (command: SimpleCommand): boolean =>
  runs(command, FOLDER_CHANGERS) || valuesOf(command.args).some((value) => /^CDPATH\b/i.test(value));

/** Its scripts run in the nearest package, which may be above the shell's folder. */
export const runsInPackage = (command: SimpleCommand): boolean => runs(command, PACKAGE_MANAGERS);

/** It chooses packages of a monorepo by their names, and runs in their folders. */
export const runsInWorkspaces = (command: SimpleCommand): boolean =>
  runsInPackage(command) &&
  valuesOf(command.args).some((value) => /^(-[wFr]|-ws|--filter|--recursive|(--)?workspaces?)(=|$)/.test(value));

export const followsLinks = (command: SimpleCommand): boolean =>
  FOLLOWING_OPTIONS.some(
    ([program, option]) => runs(command, program) && valuesOf(command.args).some((value) => option.test(value)),
  );

/** Given a folder, it writes through a link in there that has the name of a source. */
export const copiesInto = (command: SimpleCommand): boolean => runs(command, /^(cp|scp)$/);

/** The words from git's subcommand on. */
function gitWords({ args }: SimpleCommand): ShellWord[] {
  const isOption = (index: number): boolean =>
    /^-/.test(args[index]?.value ?? '') || /^(-[Cc]|--git-dir|--work-tree)$/.test(args[index - 1]?.value ?? '');
  const start = args.findIndex((_, index) => !isOption(index));
  return start < 0 ? [] : args.slice(start);
}

/** `cp -s` makes links, and a hard link to a link is one too. */
function sourcesOfCopy(args: ShellWord[]): ShellWord[] | 'any' {
  const options = valuesOf(args).filter((value) => value.startsWith('-'));
  if (options.some((value) => /^(-[a-zA-Z]*s|--sy|--files-from)/.test(value))) return 'any';
  const operands = args.filter(({ value }) => !value.startsWith('-'));
  // rsync reads `host:path` on another machine.
  if (operands.some(({ value }) => value.includes(':'))) return 'any';
  const endsWithTarget =
    !operands.at(-1)?.isGlob && !options.some((value) => /^(-[a-zA-Z]*[tS]|--)./.test(`${value} `));
  return endsWithTarget ? operands.slice(0, -1) : operands;
}

/** The words whose links it would copy or move to a new place, or `any` if it may make links of its own. */
export function linkSources(command: SimpleCommand): ShellWord[] | 'any' {
  const { args } = command;
  if (runs(command, LINK_MAKERS) || valuesOf(args).some((value) => value.startsWith('GLOBIGNORE='))) return 'any';
  if (isWrapper(command)) return runs(command, COPIERS) || runs(command, /^git$/) ? 'any' : [];
  if (runs(command, COPIERS)) return sourcesOfCopy(args);
  if (runsInPackage(command)) return /^(link|ln)$/.test(args[0]?.value ?? '') ? 'any' : [];
  if (runs(command, /^gh$/)) return valuesOf(args).some((value) => /^(checkout|clone)$/.test(value)) ? 'any' : [];
  const words = runs(command, /^git$/) ? gitWords(command) : [];
  const [subcommand = ''] = valuesOf(words);
  if (subcommand === 'mv') return sourcesOfCopy(words.slice(1));
  return GIT_CHECKOUTS.test(subcommand) && !GIT_LEAVES_FILES.test(valuesOf(words).join(' ')) ? 'any' : [];
}
