// A project's settings as the user has them. A sandboxed CLI takes these, and never those that its agent can write.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { join, relative } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import { isInside } from '../platform/real-paths';
import type { AgentsPlaces } from './agents-places';
import type { CliNeeds } from './cli-needs';
import { foldersBetween } from './git/nested';

const MAX_FILE_BYTES = 4_000_000;

export interface ProjectPlace {
  /** The agent's checkout, and its folder in that. */
  root: string;
  cwd: string;
  /** The user's checkout. For an agent that works in place it is `root`. */
  usersRoot: string;
  /** The settings in it that a sandboxed agent in place may have added. */
  added: string[];
}

/**
 * The agent's folders that a CLI must not see, each with the user's. Only what exists can be covered, so a CLI that has
 * been used gets an empty folder, which git does not show.
 */
export function coveredFolders(project: UsersProject, cli: CliNeeds): { path: string; users?: string }[] {
  const isUsed = cli.settings.length + cli.logins.length > 0;
  const paths = project.folders.flatMap((folder) => cli.projectSettings.map((name) => join(folder, name)));
  return paths.flatMap((path) => {
    const users = [project.usersPath(path)].find((each) => project.isUsers(each));
    if (users === path) return [];
    if (!lstatSync(path, { throwIfNoEntry: false }) && (isUsed || users)) mkdirSync(path);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink())
      throw new MusterError(
        'launch-failed',
        `${path} is a link, which the sandbox cannot keep from the agent's CLI. Make it a folder.`,
      );
    return stats?.isDirectory() ? { path, users } : [];
  });
}

export class UsersProject {
  readonly root: string;
  readonly cwd: string;
  readonly usersRoot: string;
  private readonly added: string[];
  private readonly agents: AgentsPlaces;

  constructor({ root, cwd, usersRoot, added }: ProjectPlace, agents: AgentsPlaces) {
    this.root = root;
    this.cwd = cwd;
    this.usersRoot = usersRoot;
    this.added = added;
    this.agents = agents;
  }

  /** Whether the agent can change what is at this path. */
  isAgents(path: string): boolean {
    return this.agents.has(path);
  }

  /** The agent's folders from `root` down to `cwd`, in each of which a CLI looks. */
  get folders(): string[] {
    return [this.root, ...foldersBetween(this.root, this.cwd).reverse()];
  }

  /** Where the user has what the agent has at `path`. */
  usersPath(path: string): string {
    return join(this.usersRoot, relative(this.root, path));
  }

  /** Whether this path of the user's checkout exists, and no sandboxed agent can have written it. */
  isUsers(path: string): boolean {
    return existsSync(path) && !this.isAgents(path) && !this.added.some((added) => isInside(added, path));
  }

  /** The user's settings with these names, from the top down. */
  find(names: string[], folders = this.folders): string[] {
    const paths = folders.flatMap((folder) => names.map((name) => join(this.usersPath(folder), name)));
    return paths.filter((path) => this.isUsers(path));
  }

  /** Undefined for what is no plain file, or leads to something that the agent may not read. */
  read(path: string): Buffer | undefined {
    if (!existsSync(path)) return undefined;
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(file);
      const isShown = stats.isFile() && !this.agents.isHidden(readlinkSync(`/proc/self/fd/${file}`));
      return isShown && stats.size <= MAX_FILE_BYTES ? readFileSync(file) : undefined;
    } finally {
      closeSync(file);
    }
  }

  text(path: string): string {
    return new TextDecoder().decode(this.read(path));
  }

  /** The first instruction file with one of these names in each of the user's folders. */
  instructions(names: string[]): { path: string; content: string }[] {
    return this.folders.flatMap((folder) =>
      names
        .map((name) => ({ path: join(folder, name), content: this.text(join(this.usersPath(folder), name)) }))
        .filter(({ content }) => content.trim())
        .slice(0, 1),
    );
  }
}
