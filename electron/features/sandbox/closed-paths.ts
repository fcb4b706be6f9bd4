// What the user cannot allow a sandbox, because an agent could leave the sandbox with it or harm other work.

import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { gitDirOf, linkedGitDirs } from '../../git/worktree';
import { configHome, socketFolder } from '../../platform/paths';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, isLogOf, readIfThere } from '../../sandbox/cli-needs';
import { homeOf, withHome } from '../../sandbox/plan';
import { hasGlobCharacter } from '../../sandbox/policy';

interface Closed {
  /** Completes "it is …" and "it holds …". */
  what: string;
  paths: string[];
  /** It may be read. */
  isReadable?: boolean;
  /** Whether a path in it is open all the same. */
  isOpen?(path: string): boolean;
}

export interface ClosedPlaces {
  /** Muster's data folder. */
  home: string;
  env: Environment;
  workspacePaths: string[];
  clis: CliNeeds[];
  accountFolders: string[];
}

const GIT = "git's hooks, settings or branches";
/** The settings that name another file of settings, or a folder of hooks. */
const GIT_PATH = /^\s*(?:hooksPath|templateDir|path)\s*=\s*"?([^"\r\n]+)/gim;

function gitSettings(env: Environment): string[] {
  const folder = join(env.XDG_CONFIG_HOME || join(homeOf(env), '.config'), 'git');
  const files = [join(homeOf(env), '.gitconfig'), join(folder, 'config'), '/etc/gitconfig'];
  if (env.GIT_CONFIG_GLOBAL) files.push(env.GIT_CONFIG_GLOBAL);
  const namedIn = (file: string): string[] =>
    [...readIfThere(file).matchAll(GIT_PATH)].map(([, path = '']) =>
      resolve(dirname(file), withHome(path.trim(), env)),
    );
  return [folder, ...files, ...files.flatMap(namedIn)];
}

/** A repository of the whole home folder, as for dotfiles, does not count. */
function checkoutAround(folder: string, userHome: string): string | undefined {
  if (isInside(folder, userHome)) return undefined;
  return existsSync(join(folder, '.git')) ? folder : checkoutAround(dirname(folder), userHome);
}

/** Those that the user made by hand too. */
function worktreesOf(checkout: string): string[] {
  const gitDir = gitDirOf(checkout);
  const commonDir = resolve(gitDir, readIfThere(join(gitDir, 'commondir')).trim());
  const links = linkedGitDirs(commonDir).flatMap((folder) => {
    const link = readIfThere(join(folder, 'gitdir')).trim();
    return link ? resolve(folder, link) : [];
  });
  return [commonDir, ...links].map((path) => path.replace(/\/\.git$/, ''));
}

export class ClosedPaths {
  private readonly userHome: string;
  private readonly closed: Closed[];

  constructor({ home, env, workspacePaths, clis, accountFolders }: ClosedPlaces) {
    this.userHome = homeOf(env);
    const checkouts = workspacePaths.flatMap((path) => checkoutAround(path, this.userHome) ?? []);
    const folders = workspacePaths.filter((path) => !isInside(path, this.userHome));
    this.closed = [
      { what: "another agent's worktree", paths: [join(home, 'worktrees')] },
      {
        what: "a CLI's login, sessions or data",
        paths: [...clis.flatMap((cli) => [...cli.state, ...cli.logins]), ...accountFolders],
        isOpen: (path: string) => clis.some((cli) => isLogOf(cli, path)),
      },
      { what: "Muster's own data", paths: [home, socketFolder(home)] },
      { what: 'the state of the system', paths: ['/proc', '/sys', '/dev'] },
      { what: "Muster's own settings", paths: [configHome(env)], isReadable: true },
      { what: "a CLI's settings", paths: clis.flatMap(({ settings }) => settings), isReadable: true },
      { what: GIT, paths: gitSettings(env), isReadable: true },
      { what: 'your own checkout', paths: [...folders, ...checkouts], isReadable: true },
      { what: 'another worktree', paths: checkouts.flatMap(worktreesOf), isReadable: true },
    ].map((each) => ({ ...each, paths: each.paths.map(realPathOf) }));
  }

  /** Why a real path cannot be allowed, as in "it is part of your own checkout". */
  reasonFor(path: string, isWrite: boolean): string | undefined {
    if (isInside(path, this.userHome)) return 'it holds your whole home folder';
    if (isWrite && path.split('/').includes('.git')) return `it is part of ${GIT}`;
    const closed = this.closed.filter(({ isReadable, isOpen }) => (isWrite || !isReadable) && !isOpen?.(path));
    const around = closed.find(({ paths }) => paths.some((each) => isInside(each, path)));
    if (around) return `it is part of ${around.what}`;
    const within = closed.findLast(({ paths }) => paths.some((each) => isInside(path, each)));
    if (within) return `it holds ${within.what}`;
    if (hasGlobCharacter(path)) return 'some sandboxes cannot take a path with *, ?, [ or ] in it';
    return isWrite && existsSync(join(path, '.git')) ? `it holds ${GIT}` : undefined;
  }
}
