import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Script } from '../../../shared/contract/jobs/constants';
import type { Job, ServerAddress } from '../../../shared/contract/jobs/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { JobSpec, Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { JobSandbox } from '../../jobs/sandboxing';
import type { JobWatcher } from '../../jobs/watcher';
import type { Environment } from '../../platform/spawn';
import { workspaceFolderIn } from './environments';
import type { SetupConfig } from './setup';
import type { WorkingCopy } from './working-copy';

const LOCAL_ADDRESS = /https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+[\w/-]*/;

const addressOf = (port: number): string => `http://localhost:${port}`;

interface Deps {
  setup: SetupConfig;
  jobs: Jobs;
  leases: Leases;
}

async function sandboxOf(copy: WorkingCopy): Promise<JobSandbox> {
  const { worktree, workspace, agent } = copy;
  const checkout = await copy.findCheckout();
  return {
    workspaceId: workspace.id,
    root: checkout?.root ?? workspace.path,
    place: 'own',
    commonDir: worktree && (await copy.repository()).commonDir,
    readable: [worktree?.source ?? workspace.path],
    isRequired: agent.record.settings.mode === 'sandbox',
  };
}

/** A sandbox may get the worktree later, and could then change the user's own package store through a hard link. */
function withoutHardLinks(command: string, cwd: string): Environment {
  const uses = (tool: RegExp, ...lockfiles: string[]): boolean =>
    tool.test(command) || lockfiles.some((name) => existsSync(join(cwd, name)));
  return {
    UV_LINK_MODE: process.platform === 'darwin' ? 'clone' : 'copy',
    pnpm_config_package_import_method: 'copy',
    // pnpm 10 reads only this name, which npm warns of.
    ...(uses(/\bpnpm\b/, 'pnpm-lock.yaml') && { npm_config_package_import_method: 'copy' }),
    ...(uses(/\bbun\b/, 'bun.lock', 'bun.lockb') && { BUN_OPTIONS: '--backend=copyfile' }),
  };
}

/** Runs the workspace's set-up commands as jobs in an agent's own folder. */
export class Scripts {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Also true for a command that the user has not confirmed. */
  async has({ agent }: WorkingCopy, kind: Script): Promise<boolean> {
    return Boolean((await this.deps.setup.read(agent.record.workspaceId)).file?.[kind]);
  }

  async commandOf({ agent }: WorkingCopy, kind: Script): Promise<string> {
    const { setup } = this.deps;
    const { workspaceId } = agent.record;
    const command = (await setup.confirmed(workspaceId))[kind];
    if (command) return command;
    const { source, path } = await setup.read(workspaceId);
    const where = source === 'muster' ? 'the set-up kept in Muster' : path;
    throw new MusterError('not-found', `There is no ${kind} command in ${where}.`);
  }

  /** The setup of a new worktree. `alongside` runs in the transaction that stores the job. `argv` replaces the command. */
  async startSetup(
    copy: WorkingCopy,
    command: string,
    { argv, isSandboxed }: { argv?: string[]; isSandboxed: boolean },
    alongside: (job: Job) => void,
  ): Promise<Job> {
    const spec = await this.specOf(copy, 'setup', command);
    const limits = isSandboxed
      ? { sandbox: await sandboxOf(copy) }
      : { variables: { ...spec.variables, ...withoutHardLinks(command, spec.cwd) } };
    return this.deps.jobs.start({ ...spec, argv, ...limits }, alongside);
  }

  /** Runs a command on the agent's files, and so in a sandbox. Resolves when the job has ended. */
  async run(copy: WorkingCopy, kind: Script, command: string, watcher: JobWatcher = {}): Promise<Job> {
    const spec = await this.specOf(copy, kind, command);
    return this.deps.jobs.run({ ...spec, sandbox: await sandboxOf(copy) }, watcher);
  }

  /** Setup writes in the agent's folder, so it takes the lease, and messages wait for it. */
  async rerunSetup(copy: WorkingCopy): Promise<Job> {
    const { name, cwd } = copy.agent.record;
    const command = await this.commandOf(copy, 'setup');
    const { root = cwd } = (await copy.findCheckout()) ?? {};
    return this.deps.leases.hold([root], `the setup of ${name}`, () => this.run(copy, 'setup', command));
  }

  /** Returns the agent's server if one is running. Only the user starts it, so it has no sandbox. */
  startServer(copy: WorkingCopy): Promise<Job> {
    const { id, name } = copy.agent.record;
    const start = async (): Promise<Job> =>
      this.serverOf(copy.agent) ??
      this.deps.jobs.start(await this.specOf(copy, 'run', await this.commandOf(copy, 'run')));
    return this.deps.leases.hold([`server of ${id}`], `the server of ${name}`, start);
  }

  /** The run command's server comes first, and then those that the agent's commands have started in its sandbox. */
  async serverAddresses(copy: WorkingCopy): Promise<{ url: string; servers: ServerAddress[] }> {
    const { agent, worktree } = copy;
    const job = this.serverOf(agent);
    const own = agent.describe().sandbox?.servers;
    const printed = job && LOCAL_ADDRESS.exec(await this.deps.jobs.output(job.id))?.[0];
    // Without a sandbox Muster does not see the agent's servers, and its `PORT` is the best guess.
    const guessed = (job || !own) && worktree?.port ? addressOf(worktree.port) : undefined;
    const url = printed?.replace(/0\.0\.0\.0|\[::\]/, 'localhost') ?? guessed;
    const started = (own ?? []).map(({ port, program }) => ({ url: addressOf(port), program }));
    const servers = url && !started.some((server) => server.url === url) ? [{ url }, ...started] : started;
    if (servers[0]) return { url: servers[0].url, servers };
    const reason = job
      ? 'The run command has printed no local address yet.'
      : `${agent.record.name} has no server running.`;
    throw new MusterError('not-found', reason);
  }

  private async specOf(copy: WorkingCopy, kind: Script, command: string): Promise<JobSpec> {
    const { id: agentId, workspaceId } = copy.agent.record;
    const { worktree } = copy;
    const checkout = await copy.findCheckout();
    const { tree } = (await checkout?.state({ skipsLargeFiles: () => true }).catch(() => undefined))?.snapshot ?? {};
    const cwd = worktree ? workspaceFolderIn(copy.workspace, worktree) : copy.workspace.path;
    const { timeoutMs: limitMs } = await this.deps.setup.confirmed(workspaceId);
    return { kind, command, agentId, cwd, tree, limitMs, ...copy.environmentIn(cwd) };
  }

  private serverOf({ record }: AgentHandle): Job | undefined {
    return this.deps.jobs.latestOf(record.id).find(({ kind, state }) => kind === 'run' && state === 'running');
  }
}
