import { join } from 'node:path';
import type { Allowances } from '../../../shared/contract/sandbox/schemas';
import { socketFolder } from '../../platform/paths';
import { realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import { type Availability, probeSandbox, requirePrograms } from '../../sandbox/availability';
import { keyVariablesOf } from '../../sandbox/cli-needs';
import { sandboxFolder } from '../../sandbox/folder';
import { gitEnvironment } from '../../sandbox/git/outside-git';
import { sandboxGitFolder } from '../../sandbox/git/places';
import { planNetwork, type SandboxPurpose } from '../../sandbox/plan';
import { Sandbox } from '../../sandbox/sandbox';
import type { Workspaces } from '../../workspaces/workspaces';
import type { SetupConfig } from '../worktrees/setup';
import { type AllowanceStore, withAllowed } from './allowance-store';
import { reasonAgainst } from './allowance-targets';
import { ClosedPaths } from './closed-paths';
import { saveBaseNetwork } from './live-network';
import { usedOutside } from './used-outside';

interface Deps {
  home: string;
  entriesDir: string;
  installed: InstalledClis;
  providers: Registry;
  setup: SetupConfig;
  workspaces: Workspaces;
  allowances: AllowanceStore;
  /** The folders of the user's separate logins. */
  accountFolders(): string[];
}

export interface SandboxRequest extends Pick<SandboxPurpose, 'root' | 'env' | 'cli' | 'readable' | 'writable'> {
  /** That of the agent or the job. */
  id: string;
  workspaceId: string;
  /** For a worktree: its repository, and the branch on which the sandbox may commit. */
  worktree?: { commonDir: string; branch: string | undefined };
  /** For an agent in place: the folders in `root` that may have settings of their own. */
  inner?: string[];
  /** Checks have their own package caches, so that no running agent can change what a check installs. */
  caches: 'agents' | 'checks';
}

/** Plans the sandboxes of agents and jobs. */
export class Sandboxes {
  private readonly deps: Deps;
  /** By the login environment, which is read again when the user asks for a fresh look. */
  private readonly probes = new WeakMap<Environment, Promise<Availability>>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** A machine that has none is probed again each time, since the user may just have installed it. */
  async availability(): Promise<Availability> {
    const { env } = await this.deps.installed.login();
    const probe = this.probes.get(env) ?? probeSandbox(env, this.deps.entriesDir);
    this.probes.set(env, probe);
    if ('reason' in (await probe)) this.probes.delete(env);
    return probe;
  }

  closedPaths(env: Environment): ClosedPaths {
    const { home, workspaces, providers, accountFolders } = this.deps;
    return new ClosedPaths({
      home,
      env,
      workspacePaths: workspaces.list().map(({ path }) => path),
      clis: providers.all.flatMap((provider) => provider.sandboxNeeds?.(env) ?? []),
      accountFolders: accountFolders(),
    });
  }

  /** What the workspace's set-up allows, and what the user has allowed besides. */
  async allowancesOf(workspaceId: string): Promise<Allowances> {
    const { env } = await this.deps.installed.login();
    return this.withUsers(workspaceId, await this.deps.setup.allowances(workspaceId), env);
  }

  private withUsers(workspaceId: string, declared: Allowances, env: Environment): Allowances {
    const allowed = this.deps.allowances.of(workspaceId);
    const closed = allowed.length > 0 ? this.closedPaths(env) : undefined;
    return withAllowed(
      declared,
      allowed.filter((each) => closed && !reasonAgainst(each, closed)),
      env,
    );
  }

  cachesOf(workspaceId: string): string {
    return join(this.cachesFolder, workspaceId);
  }

  get cachesFolder(): string {
    return join(this.deps.home, 'sandbox-caches');
  }

  /** Throws if this machine has no sandbox. */
  async open({ id, workspaceId, worktree, caches, inner = [], ...request }: SandboxRequest): Promise<Sandbox> {
    const { home, entriesDir, installed, providers, accountFolders } = this.deps;
    const { env } = await installed.login();
    const clis = providers.all.flatMap((provider) => provider.sandboxNeeds?.(env) ?? []);
    const programs = requirePrograms(await this.availability());
    const { root } = request;
    const declared = await this.deps.setup.allowances(workspaceId);
    const folder = sandboxFolder(home, id);
    const sandbox = new Sandbox(
      { folder, entriesDir, programs },
      {
        ...request,
        git: {
          root: realPathOf(root),
          records: realPathOf(sandboxGitFolder(home)),
          env: gitEnvironment(env),
          worktree,
        },
        readOnly: worktree ? [] : usedOutside([root, ...inner]),
        hidden: [
          home,
          socketFolder(home),
          ...clis.flatMap(({ state, logins }) => [...state, ...logins]),
          ...accountFolders(),
        ],
        keyVariables: clis.flatMap(keyVariablesOf),
        caches: join(this.cachesOf(workspaceId), caches),
        allowances: this.withUsers(workspaceId, declared, env),
      },
    );
    saveBaseNetwork(folder, { workspaceId, network: planNetwork({ ...request, allowances: declared }) });
    return sandbox;
  }
}
