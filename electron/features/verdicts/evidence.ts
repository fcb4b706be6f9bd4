// Judges a tree against its base: runs the check, the base's check and the base's tests, and reads the change.
import { posix, relative } from 'node:path';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Flag, Verdict, VerdictCheck } from '../../../shared/contract/verdicts/schemas';
import { blamed, failedTestsText } from '../../../shared/format/verdict-wording';
import { describeJob } from '../../../shared/format/work-wording';
import { counted, excerpt } from '../../../shared/util/text';
import type { CheckoutTarget } from '../../git/clean-checkout';
import type { Git } from '../../git/run';
import { JobError } from '../../jobs/jobs';
import { isInside } from '../../platform/real-paths';
import type { CheckRequest, Checks } from '../checks/checks';
import { type CheckResult, hasRun } from '../checks/results';
import type { WorkingCopy } from '../worktrees/working-copy';
import { type BaseSuite, buildBaseSuite } from './base-tests/base-suite';
import { type Change, readChange } from './flags/change';
import { changeFlags } from './flags/change-flags';
import { baseSuiteFlag, countFlags, flakyFlags } from './flags/run-flags';

const MAX_FAILED_TESTS = 100;
/** What a shell exits with for a program that it cannot find or start. */
const NOT_RUNNABLE = [126, 127];

export interface Subject {
  copy: WorkingCopy;
  git: Git;
  /** The agent's work, merged with the base. */
  target: CheckoutTarget;
  /** The same without the agent's work. */
  baseTree: string;
  /** Absent for an agent that works in place. */
  base?: string;
}

export interface RunOptions extends Pick<CheckRequest, 'watcher'> {
  /** Awaited before each run. `what` says which it is. */
  beforeRun?(what: string): Promise<void>;
  /** A result of the agent's own tree from before this time does not count. */
  freshSince?: number;
}

export type Evidence = Pick<Verdict, 'state' | 'summary' | 'flags' | 'check' | 'reason'>;

/** A stored result, or a new one. Tests that fail get a second try, to tell flaky ones from broken ones. */
export async function settledResult(
  checks: Checks,
  copy: WorkingCopy,
  request: Omit<CheckRequest, 'reuses'>,
  freshSince = 0,
): Promise<CheckResult> {
  const first = await checks.resultOf(copy, { ...request, reuses: ({ job }) => job.startedAt >= freshSince });
  if (!first.mayBeFlaky) return first;
  return checks.resultOf(copy, { ...request, isAside: true, reuses: ({ mayBeFlaky }) => !mayBeFlaky });
}

export function failureSummary({ job, failed, counts }: CheckResult): string {
  if (job.state === 'timed-out' || job.isOverLimit) return excerpt(describeJob(job));
  if (failed.length > 0) return failedTestsText(failed, Math.max(failed.length, counts?.failed ?? 0));
  return job.summary ?? `The check exited with code ${job.exitCode}`;
}

const couldNotRun = (job: Job): Pick<Evidence, 'state' | 'summary' | 'reason'> => ({
  state: 'unchecked',
  reason: 'error',
  summary: excerpt(describeJob(job), 500),
});

function passSummary({ tests, command }: VerdictCheck): string {
  if (!tests?.passed) return `${excerpt(command, 60)} passes`;
  return `${counted(tests.passed, 'test')} ${tests.passed === 1 ? 'passes' : 'pass'}`;
}

function describeCheck(own: CheckResult, base: CheckResult | undefined): VerdictCheck {
  const { id, state, command, exitCode, startedAt, endedAt = startedAt } = own.job;
  const isBaseFailing = base !== undefined && base.job.state !== 'passed';
  const isSameFailure =
    own.failed.length > 0 ? own.failed.every((name) => base?.failed.includes(name)) : !base?.failed[0];
  return {
    exitCode: exitCode ?? (state === 'timed-out' ? 124 : 137),
    failedTests: state === 'passed' ? [] : own.failed.slice(0, MAX_FAILED_TESTS),
    baseFails: isBaseFailing && (state === 'passed' || isSameFailure),
    command,
    job: id,
    durationMs: endedAt - startedAt,
    tests: own.counts,
    baseTests: base?.counts,
  };
}

/** The runs for one command. */
class Examination {
  private readonly checks: Checks;
  private readonly subject: Subject;
  private readonly command: string;
  private readonly options: RunOptions;

  constructor(checks: Checks, subject: Subject, command: string, options: RunOptions) {
    this.checks = checks;
    this.subject = subject;
    this.command = command;
    this.options = options;
  }

  async gather(change: Promise<Change>): Promise<Evidence> {
    const { checks, subject, options } = this;
    const where = subject.base ? `on ${subject.base}` : 'without its changes';
    const request = this.requestFor(subject.target.tree, `Running ${excerpt(this.command, 60)}`);
    const suite = change.then((read) => this.buildSuite(read));
    suite.catch(() => {});
    const own = await settledResult(checks, subject.copy, { ...request, isAside: false }, options.freshSince);
    if (!hasRun(own.job)) return { ...couldNotRun(own.job), flags: [] };
    const base = await this.runOnBase(`Running the check ${where}, to compare`);
    const check = describeCheck(own, base);
    if (own.job.state !== 'passed') {
      const isBlocked = NOT_RUNNABLE.includes(check.exitCode) || (own.job.refusalText && own.failed.length === 0);
      if (isBlocked && check.baseFails) return { ...couldNotRun(own.job), flags: [] };
      const summary = `${failureSummary(own)}${check.baseFails ? ` (also ${where})` : ''}`;
      return { state: 'failing', summary, flags: flakyFlags([own]), check };
    }
    const { flags, baseSuite, results } = await this.runBaseSuite(await suite, base);
    const counts = base ? countFlags(own, base, where) : [];
    return {
      state: 'ready',
      summary: passSummary(check),
      flags: [...flags, ...counts, ...flakyFlags([own, ...results])],
      check: { ...check, baseSuite },
    };
  }

  private requestFor(tree: string, what: string): Omit<CheckRequest, 'reuses'> {
    const { watcher, beforeRun } = this.options;
    const target = { ...this.subject.target, tree };
    return { target, command: this.command, watcher, isAside: true, beforeRun: async () => beforeRun?.(what) };
  }

  /** Undefined if the base cannot be set up, which the change may be there to fix. */
  private async runOnBase(what: string): Promise<CheckResult | undefined> {
    const { copy, baseTree } = this.subject;
    const { freshSince = 0 } = this.options;
    const reuses = ({ job }: CheckResult): boolean => job.state === 'passed' || job.startedAt >= freshSince;
    const result = await this.checks
      .resultOf(copy, { ...this.requestFor(baseTree, what), reuses })
      .catch((error: unknown) => {
        if (!(error instanceof JobError) || error.job.state === 'stopped') throw error;
      });
    if (result && !hasRun(result.job)) throw new JobError('script-failed', result.job);
    return result ?? undefined;
  }

  private async buildSuite(change: Change): Promise<BaseSuite> {
    const { copy, git } = this.subject;
    const { root } = await copy.repository();
    const { path } = copy.workspace;
    return buildBaseSuite(
      git,
      change,
      isInside(root, path) ? posix.normalize(relative(root, path)) : '.',
      this.command,
    );
  }

  private async runBaseSuite(
    suite: BaseSuite,
    base: CheckResult | undefined,
  ): Promise<{ flags: Flag[]; results: CheckResult[]; baseSuite?: VerdictCheck['baseSuite'] }> {
    const { copy, target, base: name } = this.subject;
    if (suite.tree === target.tree) return { flags: [], results: [] };
    // The first tests of a repository: the base's check fails for want of any.
    if (suite.isOnlyWithoutAdded && base?.job.state !== 'passed' && !base?.failed[0] && !base?.counts?.passed)
      return { flags: [], results: [], baseSuite: 'no-tests' };
    const whose = name ? `of ${name}` : 'from before its turns';
    const request = this.requestFor(suite.tree, `Running the tests ${whose} on its code`);
    const result = await settledResult(this.checks, copy, request, this.options.freshSince).catch((error: unknown) => {
      if (!(error instanceof JobError) || error.job.state === 'stopped') throw error;
      return { job: error.job, passed: [], failed: [], skipped: [] };
    });
    if (!hasRun(result.job)) throw new JobError('script-failed', result.job);
    if (result.job.state !== 'passed')
      return { flags: [baseSuiteFlag(result, whose)], results: [], baseSuite: 'failed' };
    return { flags: [], results: [result], baseSuite: suite.isRenamed ? 'passed-renamed' : 'passed' };
  }
}

/** The flags of a change, with nothing run. */
export const flagsOf = async ({ git, baseTree, target }: Subject): Promise<Flag[]> =>
  changeFlags(git, await readChange(git, baseTree, target.tree));

function suspectSummary([first, ...others]: Flag[]): string {
  return `${excerpt(first?.text ?? '', 150)}${others.length > 0 ? `, and ${counted(others.length, 'more flag')}` : ''}`;
}

/** Throws if a check could not be started. */
export async function gatherEvidence(
  checks: Checks,
  subject: Subject,
  [command, ...others]: [string, ...string[]],
  options: RunOptions,
): Promise<Evidence> {
  const { git, baseTree, target } = subject;
  // The change is read while the check runs.
  const change = readChange(git, baseTree, target.tree);
  const reading = change.then((read) => changeFlags(git, read));
  reading.catch(() => {});
  let evidence = await new Examination(checks, subject, command, options).gather(change);
  for (const other of others) {
    if (evidence.state !== 'ready') break;
    const next = await new Examination(checks, subject, other, options).gather(change);
    const shown = next.state !== 'ready' || next.check?.tests ? next : evidence;
    evidence = { ...shown, flags: [...evidence.flags, ...next.flags] };
  }
  const flags = [...(await reading), ...evidence.flags];
  if (evidence.state !== 'ready' || flags.length === 0) return { ...evidence, flags };
  if (blamed(flags).length > 0) return { ...evidence, state: 'suspect', summary: suspectSummary(blamed(flags)), flags };
  return { ...evidence, summary: `${evidence.summary}. ${flags[0]?.text}`, flags };
}
