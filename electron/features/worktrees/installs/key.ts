// All that decides what an install puts in node_modules, as one digest.
import { release } from 'node:os';
import { join, posix, relative } from 'node:path';
import { SUBMODULE } from '../../../git/diff';
import type { Repository } from '../../../git/repository';
import { listTree } from '../../../git/trees';
import { digest } from '../../../platform/digest';
import type { EnvironmentSource } from '../../../platform/folder-environment';
import { encodePath } from '../../../platform/path-bytes';
import { capture, type Environment } from '../../../platform/spawn';
import { TARBALL } from './node-modules';
import type { InstallStep } from './steps';

const TIMEOUT_MS = 120_000;
export const LOCKFILES = ['npm-shrinkwrap.json', 'package-lock.json'];
const INPUTS = [
  ...LOCKFILES,
  'package.json',
  '.npmrc',
  'binding.gyp',
  '.nvmrc',
  '.node-version',
  '.tool-versions',
  'mise.toml',
  '.mise.toml',
];

/** A setup that is about to run, in an agent's worktree or a check worktree. */
export interface SetupTarget {
  workspaceId: string;
  source: Repository;
  root: string;
  /** Where the command runs. */
  folder: string;
  /** The files that are there. */
  tree: string;
  command: string;
  /** Agents can write the caches that it installs from, so what it saves goes only to other such setups. */
  sharesAgentCaches?: boolean;
}

/** Computes keys. Worktrees that start together share one look at the tools. */
export class InstallKeys {
  private readonly env: (source: EnvironmentSource) => Promise<Environment>;
  private readonly reading = new Map<string, Promise<string[] | undefined>>();

  constructor(env: InstallKeys['env']) {
    this.env = env;
  }

  /** Undefined if a step has no lockfile, since the registry then decides, or if npm does not answer. */
  async of(target: SetupTarget, steps: InstallStep[]): Promise<string | undefined> {
    const { source, root, folder, tree, command, sharesAgentCaches = false } = target;
    const files = await listTree(source.storeGit, tree);
    const projects = steps.map((step) => relative(root, join(folder, step.folder)));
    if (!projects.every((project) => LOCKFILES.some((name) => files.has(encodePath(join(project, name))))))
      return undefined;
    const tools = await Promise.all(projects.map((project) => this.toolsIn(join(source.userFolder, project))));
    if (tools.includes(undefined)) return undefined;
    const inputs = [...files.values()].filter(
      ({ path, mode }) => INPUTS.includes(posix.basename(path)) || TARBALL.test(path) || mode === SUBMODULE,
    );
    const decisive = [command, projects, inputs, tools, release(), sharesAgentCaches];
    return digest(decisive).slice(0, 32);
  }

  private toolsIn(folder: string): Promise<string[] | undefined> {
    const reading = this.reading.get(folder) ?? this.readTools(folder).finally(() => this.reading.delete(folder));
    this.reading.set(folder, reading);
    return reading;
  }

  /** The versions of Node and npm, the platform and npm's settings. They are asked for in the user's own checkout. */
  private async readTools(folder: string): Promise<string[] | undefined> {
    const env = await this.env({ folder, isForMuster: true });
    const options = { cwd: folder, env, timeoutMs: TIMEOUT_MS };
    const answers = await Promise.all([
      capture(
        'node',
        ['-p', '[process.version, process.platform, process.arch, process.env.NODE_ENV].join()'],
        options,
      ),
      capture('npm', ['config', 'list', '--json', '--no-update-notifier'], options),
    ]);
    return answers.every(({ code }) => code === 0) ? answers.map(({ stdout }) => stdout) : undefined;
  }
}
