import type { Job } from '../../../shared/contract/jobs/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { temporaryCommit } from '../../git/merge';
import type { Jobs } from '../../jobs/jobs';
import type { JobWatcher } from '../../jobs/watcher';
import type { SourceRepositories } from '../worktrees/repositories';
import type { SetupConfig } from '../worktrees/setup';
import { type CheckSession, digest } from './check-worktree';
import type { CheckWorktrees } from './check-worktrees';

interface Deps {
  jobs: Jobs;
  repositories: SourceRepositories;
  setup: SetupConfig;
  checkWorktrees: CheckWorktrees;
}

type CommandSource = (agent: AgentHandle) => string | undefined;

const keyOf = ({ record }: AgentHandle, { setup, copy }: SetupFile, tree: string, command: string): string =>
  digest([record.workspaceId, setup, copy, tree, command]);

/** The one way to check a tree. Landings, races and the user share its results. */
export class Checks {
  private readonly deps: Deps;
  private readonly commandSources: CommandSource[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Lets a feature give some agents a check of their own, as a race does. */
  addCommandSource(source: CommandSource): void {
    this.commandSources.push(source);
  }

  ownCommandOf(agent: AgentHandle): string | undefined {
    return this.commandSources.map((source) => source(agent)).find(Boolean);
  }

  /** The checks that a landing must pass: the agent's own, and the workspace's. */
  requiredFor(agent: AgentHandle, file: SetupFile | undefined): string[] {
    return [...new Set([this.ownCommandOf(agent), file?.check].flatMap((command) => command || []))];
  }

  /** The last run of this command on this tree, whoever asked for it. */
  last(agent: AgentHandle, file: SetupFile, tree: string, command: string): Job | undefined {
    const key = keyOf(agent, file, tree, command);
    return this.deps.jobs.all(({ checkKey, state }) => checkKey === key && state !== 'stopped')[0];
  }

  /**
   * `target.heads` are the parents of the tree. An earlier pass is reused unless `isFresh`. An earlier failure is not,
   * because its cause may have been outside the files.
   */
  async run(
    agent: AgentHandle,
    target: CheckoutTarget,
    command: string,
    watcher: JobWatcher = {},
    isFresh = false,
  ): Promise<Job> {
    const { setup, repositories, checkWorktrees } = this.deps;
    const { tree, heads } = target;
    const requestedAt = Date.now();
    const file = await setup.confirmed(agent.record.workspaceId);
    const reusable = (): Job | undefined => {
      const job = this.last(agent, file, tree, command);
      return job?.endedAt && (job.endedAt > requestedAt || (job.state === 'passed' && !isFresh)) ? job : undefined;
    };
    const earlier = reusable();
    if (earlier) return earlier;
    const head = await temporaryCommit((await repositories.ofAgent(agent)).storeGit, tree, heads);
    const check = (session: CheckSession): Promise<Job> =>
      session.run({ kind: 'check', command, checkKey: keyOf(agent, session.file, tree, command) });
    return checkWorktrees.use(agent, { ...target, heads: [head] }, watcher, check, reusable);
  }
}
