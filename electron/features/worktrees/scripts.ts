import { MusterError } from '../../../shared/contract/errors';
import type { Script } from '../../../shared/contract/jobs/constants';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { JobSpec, Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { JobWatcher } from '../../jobs/watcher';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AgentFolders } from './agent-folders';
import type { Environments } from './environments';
import type { SourceRepositories } from './repositories';
import type { SetupConfig } from './setup';
import type { Worktrees } from './worktrees';

const LOCAL_ADDRESS = /https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+[\w/-]*/;

interface Deps {
  workspaces: Workspaces;
  worktrees: Worktrees;
  folders: AgentFolders;
  repositories: SourceRepositories;
  environments: Environments;
  setup: SetupConfig;
  jobs: Jobs;
  leases: Leases;
}

/** Runs the workspace's set-up commands as jobs in an agent's own folder. */
export class Scripts {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async commandOf({ record: { workspaceId } }: AgentHandle, kind: Script): Promise<string> {
    const { setup } = this.deps;
    const command = (await setup.confirmed(workspaceId))[kind];
    if (!command)
      throw new MusterError('not-found', `There is no ${kind} command in ${(await setup.read(workspaceId)).path}.`);
    return command;
  }

  /** `alongside` runs in the transaction that stores the job. */
  async start(agent: AgentHandle, kind: Script, command: string, alongside?: (job: Job) => void): Promise<Job> {
    return this.deps.jobs.start(await this.specOf(agent, kind, command), alongside);
  }

  /** Resolves when the job has ended. */
  async run(agent: AgentHandle, kind: Script, command: string, watcher: JobWatcher = {}): Promise<Job> {
    return this.deps.jobs.run(await this.specOf(agent, kind, command), watcher);
  }

  /** Setup writes in the agent's folder, so it takes the lease, and messages wait for it. */
  async rerunSetup(agent: AgentHandle): Promise<Job> {
    const { name, cwd } = agent.record;
    const command = await this.commandOf(agent, 'setup');
    const { root = cwd } = (await this.deps.folders.checkoutOf(agent)) ?? {};
    return this.deps.leases.hold([root], `the setup of ${name}`, () => this.run(agent, 'setup', command));
  }

  /** An agent has one server at a time. If it is running already, this returns that job. */
  startServer(agent: AgentHandle): Promise<Job> {
    const { id, name } = agent.record;
    const start = async (): Promise<Job> =>
      this.serverOf(agent) ?? this.start(agent, 'run', await this.commandOf(agent, 'run'));
    return this.deps.leases.hold([`server of ${id}`], `the server of ${name}`, start);
  }

  /** The first local address that the server has printed, or else the worktree's port. */
  async serverAddress(agent: AgentHandle): Promise<string> {
    const server = this.serverOf(agent);
    const printed = server && LOCAL_ADDRESS.exec(await this.deps.jobs.output(server.id))?.[0];
    const port = this.deps.worktrees.of(agent)?.port;
    if (printed) return printed.replace(/0\.0\.0\.0|\[::\]/, 'localhost');
    if (!port) throw new MusterError('not-found', 'The run command has printed no local address yet.');
    return `http://localhost:${port}`;
  }

  private async specOf(agent: AgentHandle, kind: Script, command: string): Promise<JobSpec> {
    const { setup, worktrees, workspaces, repositories, folders, environments } = this.deps;
    const { id: agentId, workspaceId } = agent.record;
    const worktree = worktrees.of(agent);
    const checkout = await folders.checkoutOf(agent);
    const { tree } = (await checkout?.state({ skipsLargeFiles: () => true }).catch(() => undefined))?.snapshot ?? {};
    const cwd = worktree ? repositories.workspaceFolderIn(worktree) : workspaces.get(workspaceId).path;
    const { timeoutMs: limitMs } = await setup.confirmed(workspaceId);
    return { kind, command, agentId, cwd, tree, limitMs, ...environments.of(cwd) };
  }

  private serverOf({ record }: AgentHandle): Job | undefined {
    return this.deps.jobs.latestOf(record.id).find(({ kind, state }) => kind === 'run' && state === 'running');
  }
}
