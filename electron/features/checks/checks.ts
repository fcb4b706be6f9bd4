import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { CheckoutTarget, CleanCheckout } from '../../git/clean-checkout';
import { temporaryCommit } from '../../git/merge';
import type { Jobs } from '../../jobs/jobs';
import type { JobSandboxes } from '../../jobs/sandboxing';
import type { JobWatcher } from '../../jobs/watcher';
import { digest } from '../../platform/digest';
import { isInside } from '../../platform/real-paths';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CheckSession } from './check-worktree';
import type { CheckWorktrees } from './check-worktrees';
import type { CheckConsents } from './consent';
import { type CheckResult, type CheckResults, hasRun, readResult } from './results';

interface Deps {
  consents: CheckConsents;
  results: CheckResults;
  jobs: Jobs;
  jobSandboxes: JobSandboxes;
  setup: SetupConfig;
  checkWorktrees: CheckWorktrees;
}

type CommandSource = (agent: AgentHandle) => string | undefined;

export interface CheckRequest {
  /** `heads` are the parents of the tree. */
  target: CheckoutTarget;
  command: string;
  watcher?: JobWatcher;
  /** Whether a stored result will do. */
  reuses(result: CheckResult): boolean;
  /** The tree is not the agent's own work, so the job is not shown as the agent's. */
  isAside?: boolean;
  /** Awaited if the check has to run. It may refuse that by throwing. */
  beforeRun?(): Promise<void>;
}

/** The one way to check a tree. Verdicts, landings and the user share its results. */
export class Checks {
  readonly results: CheckResults;
  readonly consents: CheckConsents;
  private readonly deps: Deps;
  private readonly commandSources: CommandSource[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
    this.results = deps.results;
    this.consents = deps.consents;
  }

  /** Lets a feature give some agents a check of their own, as a race does. */
  addCommandSource(source: CommandSource): void {
    this.commandSources.push(source);
  }

  ownCommandOf(agent: AgentHandle): string | undefined {
    return this.commandSources.map((source) => source(agent)).find(Boolean);
  }

  /** The checks that work must pass: the agent's own, and the workspace's. Only a preview lists an unconfirmed one. */
  async requiredFor(agent: AgentHandle, { isPreview = false } = {}): Promise<string[]> {
    const { setup } = this.deps;
    const { workspaceId } = agent.record;
    const file = isPreview ? (await setup.read(workspaceId)).file : await setup.confirmed(workspaceId);
    return [...new Set([this.ownCommandOf(agent), file?.check].flatMap((command) => command || []))];
  }

  /** For a workspace that is being removed. */
  async deleteWorktrees(workspace: Workspace): Promise<void> {
    const { setup, checkWorktrees } = this.deps;
    await checkWorktrees.deleteAll(workspace, await setup.confirmed(workspace.id).catch(() => undefined));
    this.results.deleteOld(workspace.id, 0);
  }

  /**
   * For a check that the user asks for. An earlier pass is reused unless `isFresh`. An earlier failure is not, because
   * its cause may have been outside the files.
   */
  async run(
    copy: WorkingCopy,
    target: CheckoutTarget,
    command: string,
    watcher: JobWatcher = {},
    isFresh = false,
  ): Promise<Job> {
    const requestedAt = Date.now();
    const reuses = ({ job }: CheckResult): boolean =>
      (job.endedAt ?? 0) > requestedAt || (job.state === 'passed' && !isFresh);
    return (await this.resultOf(copy, { target, command, watcher, reuses })).job;
  }

  async resultOf(copy: WorkingCopy, request: CheckRequest): Promise<CheckResult> {
    const { setup, checkWorktrees, jobSandboxes } = this.deps;
    const { target, command, watcher = {}, reuses, isAside, beforeRun } = request;
    const { workspaceId } = copy.agent.record;
    const file = await setup.confirmed(workspaceId);
    const sandboxKey = await jobSandboxes.keyOf(workspaceId);
    const checkKey = digest([workspaceId, file.setup, file.copy, file.timeoutMs, sandboxKey, target.tree, command]);
    const reusable = (): CheckResult | undefined => {
      const result = this.results.get(workspaceId, checkKey);
      return result && reuses(result) ? result : undefined;
    };
    const earlier = reusable();
    if (earlier) return earlier;
    await beforeRun?.();
    const head = await temporaryCommit((await copy.repository()).storeGit, target.tree, target.heads);
    const check = async ({ run, checkout }: CheckSession): Promise<CheckResult> => {
      const job = await run({ kind: 'check', command, checkKey, sandboxKey, ...(isAside && { agentId: undefined }) });
      const result = await this.record(workspaceId, job, checkout);
      const stored = this.results.get(workspaceId, checkKey);
      return stored?.job.id === job.id ? stored : result;
    };
    return checkWorktrees.use(copy, file, { ...target, heads: [head] }, watcher, check, async (checkout) => {
      await this.recordLeftover(workspaceId, checkout);
      return reusable();
    });
  }

  private async record(workspaceId: string, job: Job, checkout: CleanCheckout): Promise<CheckResult> {
    const { jobs } = this.deps;
    const checkKey = jobs.checkKeyOf(job.id);
    const result = await readResult(job, await jobs.output(job.id).catch(() => ''), checkout);
    if (checkKey && hasRun(job)) this.results.add(workspaceId, checkKey, result);
    return result;
  }

  /** A check that the last host started has ended with nobody waiting for it. */
  private async recordLeftover(workspaceId: string, checkout: CleanCheckout): Promise<void> {
    const { jobs } = this.deps;
    const [last] = jobs.all(({ cwd }) => cwd.startsWith(checkout.root) && isInside(checkout.root, cwd));
    const checkKey = last && hasRun(last) && jobs.checkKeyOf(last.id);
    if (!checkKey) return;
    const { job, laterJob } = this.results.get(workspaceId, checkKey) ?? {};
    if (![job?.id, laterJob].includes(last.id)) await this.record(workspaceId, last, checkout);
  }
}
