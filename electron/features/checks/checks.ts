import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { temporaryCommit } from '../../git/merge';
import type { Jobs } from '../../jobs/jobs';
import type { JobSandboxes } from '../../jobs/sandboxing';
import type { JobWatcher } from '../../jobs/watcher';
import { digest } from '../../platform/digest';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CheckSession } from './check-worktree';
import type { CheckWorktrees } from './check-worktrees';
import type { CheckConsents } from './consent';

interface Deps {
  consents: CheckConsents;
  jobs: Jobs;
  jobSandboxes: JobSandboxes;
  setup: SetupConfig;
  checkWorktrees: CheckWorktrees;
}

type CommandSource = (agent: AgentHandle) => string | undefined;

const keyOf = ({ record }: AgentHandle, { setup, copy }: SetupFile, ...rest: string[]): string =>
  digest([record.workspaceId, setup, copy, ...rest]);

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

  /** The agent's own check, or else the workspace's. */
  async commandOf(agent: AgentHandle): Promise<string | undefined> {
    return this.ownCommandOf(agent) ?? (await this.deps.setup.confirmed(agent.record.workspaceId)).check;
  }

  /** The checks that a landing must pass: the agent's own, and the workspace's. Only a preview lists an unconfirmed one. */
  async requiredFor(agent: AgentHandle, { isPreview = false } = {}): Promise<string[]> {
    const { setup } = this.deps;
    const { workspaceId } = agent.record;
    const file = isPreview ? (await setup.read(workspaceId)).file : await setup.confirmed(workspaceId);
    return [...new Set([this.ownCommandOf(agent), file?.check].flatMap((command) => command || []))];
  }

  /** The last run of the agent's check on this tree, whoever asked for it. */
  async lastOn(agent: AgentHandle, tree: string): Promise<Job | undefined> {
    const file = await this.deps.setup.confirmed(agent.record.workspaceId).catch(() => undefined);
    const command = this.ownCommandOf(agent) ?? file?.check;
    return file && command ? this.last(keyOf(agent, file, await this.sandboxKeyOf(agent), tree, command)) : undefined;
  }

  /** A result holds only for as long as this stays the same. */
  sandboxKeyOf({ record }: AgentHandle): Promise<string> {
    return this.deps.jobSandboxes.keyOf(record.workspaceId);
  }

  /** For a workspace that is being removed. */
  async deleteWorktrees(workspace: Workspace): Promise<void> {
    const { setup, checkWorktrees } = this.deps;
    await checkWorktrees.deleteAll(workspace, await setup.confirmed(workspace.id).catch(() => undefined));
  }

  /** Whether `runUnasked` would refuse. */
  needsConsent({ record }: AgentHandle): Promise<boolean> {
    return this.deps.consents.isMissing(record.workspaceId);
  }

  /** For a check that Muster starts by itself. With no sandbox, that takes the user's consent. */
  async runUnasked(copy: WorkingCopy, target: CheckoutTarget, command: string): Promise<Job> {
    const { consents } = this.deps;
    const { workspaceId } = copy.agent.record;
    await consents.require(workspaceId);
    // It is asked again for each job, since the user may withdraw it while this one waits its turn.
    return this.run(copy, target, command, { needsSandbox: () => !consents.isGiven(workspaceId) });
  }

  /**
   * For a check that the user asks for. `target.heads` are the parents of the tree. An earlier pass is reused unless
   * `isFresh`. An earlier failure is not, because its cause may have been outside the files.
   */
  async run(
    copy: WorkingCopy,
    target: CheckoutTarget,
    command: string,
    watcher: JobWatcher = {},
    isFresh = false,
  ): Promise<Job> {
    const { setup, checkWorktrees } = this.deps;
    const { tree, heads } = target;
    const requestedAt = Date.now();
    const file = await setup.confirmed(copy.agent.record.workspaceId);
    const sandboxKey = await this.sandboxKeyOf(copy.agent);
    const checkKey = keyOf(copy.agent, file, sandboxKey, tree, command);
    const reusable = (): Job | undefined => {
      const job = this.last(checkKey);
      return job?.endedAt && (job.endedAt > requestedAt || (job.state === 'passed' && !isFresh)) ? job : undefined;
    };
    const earlier = reusable();
    if (earlier) return earlier;
    const head = await temporaryCommit((await copy.repository()).storeGit, tree, heads);
    const check = (session: CheckSession): Promise<Job> =>
      session.run({ kind: 'check', command, checkKey, sandboxKey });
    return checkWorktrees.use(copy, file, { ...target, heads: [head] }, watcher, check, reusable);
  }

  private last(key: string): Job | undefined {
    return this.deps.jobs.all(({ checkKey, state }) => checkKey === key && state !== 'stopped')[0];
  }
}
