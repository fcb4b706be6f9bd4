// Checks several agents' work merged together, and finds those who break each other.
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Together } from '../../../shared/contract/verdicts/schemas';
import { listed } from '../../../shared/util/text';
import { mergeTrees } from '../../git/merge';
import { treeOf } from '../../git/refs';
import { JobError } from '../../jobs/jobs';
import type { CheckRequest, Checks } from '../checks/checks';
import { type CheckResult, hasRun } from '../checks/results';
import type { BaseTip, MergedWork } from '../landing/judge-link';
import { shortestFailingStart, smallestFailingSet } from './bisect';
import { failureSummary, settledResult } from './evidence';

const MAX_NAMED = 100;

type Failure = { conflicts: string[] } | { result: CheckResult };

export interface TogetherOptions extends Pick<CheckRequest, 'watcher' | 'beforeRun'> {
  /** Called after each run, so that more urgent checks can come between. */
  afterRun?(): void;
}

export class TogetherCheck {
  /** The checks of the last set that passed. */
  jobs: Job[] = [];
  private readonly checks: Checks;
  private readonly base: BaseTip;
  private readonly options: TogetherOptions;

  constructor(checks: Checks, base: BaseTip, options: TogetherOptions) {
    this.checks = checks;
    this.base = base;
    this.options = options;
  }

  /** Each is known to pass alone. */
  async run(all: MergedWork[]): Promise<Together> {
    const sets: { set: MergedWork[]; failure: Failure }[] = [];
    for (let rest = all; rest.length > 1; ) {
      const found = await this.findFailing(rest);
      if (!found) break;
      sets.push(found);
      rest = rest.filter((work) => !found.set.includes(work));
    }
    const namesOf = (some: MergedWork[]): string[] => some.map(({ copy }) => copy.name);
    const describe = ({ set, failure }: (typeof sets)[number]): string => {
      const names = new Intl.ListFormat('en').format(namesOf(set));
      return 'conflicts' in failure
        ? `${names} conflict in ${listed(failure.conflicts, 3)}`
        : `${names} fail together: ${failureSummary(failure.result)}`;
    };
    const collect = (read: (failure: Failure) => string[]): string[] =>
      [...new Set(sets.flatMap(({ failure }) => read(failure)))].slice(0, MAX_NAMED);
    return {
      passes: sets.length === 0,
      agents: namesOf(all),
      culprits: namesOf(all.filter((work) => sets.some(({ set }) => set.includes(work)))),
      failedTests: collect((failure) => ('result' in failure ? failure.result.failed : [])),
      conflicts: collect((failure) => ('conflicts' in failure ? failure.conflicts : [])),
      summary: sets.map(describe).join('. ') || (all.length > 1 ? 'They pass together' : 'It passes alone'),
    };
  }

  private async findFailing(all: MergedWork[]): Promise<{ set: MergedWork[]; failure: Failure } | undefined> {
    const fails = async (some: MergedWork[]): Promise<boolean> => (await this.failureOf(some)) !== undefined;
    if (!(await fails(all))) return undefined;
    // A failure that no smaller set repeats may be a flaky test, so it gets a second try. The search reuses these runs.
    if ((await shortestFailingStart(all, [], fails)) === all.length && !(await this.failureOf(all, true)))
      return undefined;
    const set = await smallestFailingSet(all, fails);
    const failure = await this.failureOf(set);
    return failure && { set, failure };
  }

  private async failureOf(some: MergedWork[], triesAgain = false): Promise<Failure | undefined> {
    const { checks, base, options } = this;
    const [{ copy, tree: first, branch }, ...others] = some as [MergedWork, ...MergedWork[]];
    const { storeGit: git } = await copy.repository();
    const baseTree = await treeOf(git, base.tip);
    let tree = first;
    for (const other of others) {
      const merged = await mergeTrees(git, baseTree, tree, other.tree);
      if (merged.conflicts.length > 0) return { conflicts: merged.conflicts };
      tree = merged.tree;
    }
    const commands = await Promise.all(some.map((work) => checks.requiredFor(work.copy.agent)));
    const jobs: Job[] = [];
    for (const command of new Set(commands.flat())) {
      const request = { ...options, target: { tree, heads: [base.tip], branch }, command, isAside: true };
      const running = triesAgain
        ? settledResult(checks, copy, request)
        : checks.resultOf(copy, { ...request, reuses: () => true });
      const result = await running.finally(options.afterRun);
      if (!hasRun(result.job)) throw new JobError('script-failed', result.job);
      if (result.job.state !== 'passed') return { result };
      jobs.push(result.job);
    }
    this.jobs = jobs;
    return undefined;
  }
}
