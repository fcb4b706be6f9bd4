import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Job } from '../../../../shared/contract/jobs/schemas';
import { resolve } from '../../../git/refs';
import { unlessAborted } from '../../../jobs/leases';
import type { Environment } from '../../../platform/spawn';
import { InstallKeys, LOCKFILES, type SetupTarget } from './key';
import { readInstall } from './node-modules';
import type { SavedInstalls } from './saved-installs';
import { type InstallScripts, type InstallStep, installSteps, withoutInstalls } from './steps';

interface Deps {
  saved: SavedInstalls;
  env(source?: { folder: string }): Promise<Environment>;
}

/** Runs the setup job. With `argv`, it runs that in the place of the command. */
type RunSetup = (argv?: string[]) => Promise<Job>;

/** A setup that starts with installs, none of which has run in its folder. */
interface Plan {
  target: SetupTarget;
  key: string;
  steps: InstallStep[];
  /** The folder of each step. */
  projects: string[];
  hasRest: boolean;
}

/** What an agent has changed never gets into a saved copy, so the files must be those of the user's own branch. */
async function isUsersTree({ source, tree }: SetupTarget): Promise<boolean> {
  const git = source.git.at(source.userFolder);
  const trees = ['HEAD', 'HEAD@{upstream}'].map((name) => resolve(git, `${name}^{tree}`).catch(() => undefined));
  return (await Promise.all(trees)).includes(tree);
}

async function lockfilesIn(projects: string[]): Promise<string> {
  const paths = projects.flatMap((project) => LOCKFILES.map((name) => join(project, name)));
  return (await Promise.all(paths.map((path) => readFile(path, 'utf8').catch(() => '')))).join();
}

/**
 * Gives a worktree a copy of what npm installed in an earlier one. The other package managers keep unpacked packages
 * themselves. Whatever goes wrong here, such as a full disk, only means that the command runs as it is written.
 */
export class Installs {
  private readonly deps: Deps;
  private readonly keys: InstallKeys;
  /** By workspace and key, the installs that others may wait for. */
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(deps: Deps) {
    this.deps = deps;
    this.keys = new InstallKeys(deps.env);
  }

  /** For a folder where an agent's code has run before. It takes a saved copy, and saves none. */
  async reuse(target: SetupTarget, run: RunSetup): Promise<Job> {
    const plan = await this.plan(target);
    return run(plan && (await this.restore(plan)));
  }

  /** For a worktree whose agent has not started. It takes a saved copy, or else saves one. */
  async reuseOrSave(target: SetupTarget, run: RunSetup, signal: AbortSignal): Promise<Job> {
    const plan = await this.plan(target);
    if (!plan) return run();
    const maySave = await isUsersTree(target);
    const id = `${target.workspaceId} ${plan.key}`;
    const other = this.underWay.get(id);
    if (other) await unlessAborted(other, signal);
    if (!maySave || this.deps.saved.has(target.workspaceId, plan.key)) return run(await this.restore(plan));
    const installing = this.installAndSave(plan, run);
    // Nobody waits for a setup that does more, which may take long, nor for a second try.
    if (!other && !plan.hasRest)
      this.underWay.set(
        id,
        installing.catch(() => {}).then(() => this.underWay.delete(id)),
      );
    return installing;
  }

  private async plan(target: SetupTarget): Promise<Plan | undefined> {
    const { steps, hasRest } = installSteps(target.command);
    const projects = steps.map(({ folder }) => join(target.folder, folder));
    if (steps.length === 0 || projects.some((project) => existsSync(join(project, 'node_modules')))) return undefined;
    const key = await this.keys.of(target, steps).catch(() => undefined);
    return key ? { target, key, steps, projects, hasRest } : undefined;
  }

  private async restore({ target, key, steps, projects }: Plan): Promise<string[] | undefined> {
    const installs = await this.deps.saved.restore(target.workspaceId, key, projects).catch(() => undefined);
    const copied = steps.flatMap((step, at): [InstallStep, InstallScripts][] =>
      installs?.[at] ? [[step, installs[at]]] : [],
    );
    return installs && ['bash', '-c', withoutInstalls(target.command, copied)];
  }

  private async installAndSave({ target, key, projects }: Plan, run: RunSetup): Promise<Job> {
    const locked = await lockfilesIn(projects);
    const job = await run();
    const save = async (): Promise<void> => {
      // `npm install` rewrites a lockfile that does not settle the install.
      if (this.deps.saved.has(target.workspaceId, key) || (await lockfilesIn(projects)) !== locked) return;
      const env = await this.deps.env();
      const installs = await Promise.all(
        projects.map(async (project) => (await readInstall(target.root, project, env)) ?? null),
      );
      if (installs.some(Boolean)) await this.deps.saved.save(target.workspaceId, key, installs, projects);
    };
    if (job.state === 'passed') await save().catch(() => {});
    return job;
  }
}
