// What each check has shown. A result outlasts its job and its agent, so that no tree is checked twice.
import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { type Job, jobSchema } from '../../../shared/contract/jobs/schemas';
import { testCountsSchema } from '../../../shared/contract/verdicts/schemas';
import { excerpt } from '../../../shared/util/text';
import type { CleanCheckout } from '../../git/clean-checkout';
import { withRelativePaths } from '../../jobs/failure';
import type { TestCase } from '../../jobs/reports/report';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';

const KEPT_PER_WORKSPACE = 300;
const MAX_NAMES = 1000;
const MAX_JUNIT_BYTES = 20_000_000;

/** This is a stored format: add to it, or migrate. */
const checkResultSchema = z.object({
  job: jobSchema,
  /** Absent unless the output says how many tests ran. */
  counts: testCountsSchema.optional(),
  /** The output names tests, but does not count them all. */
  isPartial: z.boolean().optional(),
  /** The first tests that the output names. */
  passed: z.array(z.string()),
  failed: z.array(z.string()),
  skipped: z.array(z.string()),
  firstFailure: z.object({ file: z.string(), line: z.number().optional() }).optional(),
  /** A test has failed, and has not had a second try. */
  mayBeFlaky: z.boolean().optional(),
  /** Present if the same tree has also failed: the tests that did. */
  flaky: z.array(z.string()).optional(),
  /** The last run, if that failed and this pass stands all the same. */
  laterJob: z.string().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/** A job that was stopped or could not start says nothing about its tree. */
export const hasRun = ({ state, exitCode, isOverLimit }: Job): boolean =>
  exitCode !== undefined || state === 'timed-out' || isOverLimit === true;

async function junitFilesOf({ startedAt }: Job, checkout: CleanCheckout): Promise<string[]> {
  const { isJunit } = await import('../../jobs/reports/read-report');
  const root = realPathOf(checkout.root);
  const texts: string[] = [];
  let room = MAX_JUNIT_BYTES;
  for (const name of await checkout.untrackedXml()) {
    const path = join(root, name);
    const stats = await lstat(path).catch(() => undefined);
    // The job could have made a link to a file outside its sandbox.
    if (!stats?.isFile() || stats.mtimeMs < startedAt || stats.size > room || !isInside(root, realPathOf(path)))
      continue;
    const text = await readFile(path, 'utf8').catch(() => '');
    room -= stats.size;
    if (isJunit(text)) texts.push(text);
  }
  return texts;
}

/** `checkout` must still be as the job left it. */
export async function readResult(job: Job, output: string, checkout: CleanCheckout): Promise<CheckResult> {
  const { readReport } = await import('../../jobs/reports/read-report');
  const relative = (text: string): string => withRelativePaths(text, job.cwd);
  const files = await junitFilesOf(job, checkout).catch(() => []);
  const report = readReport(relative(output), files.map(relative));
  const { tests = [], isPartial, passed = 0, failed = 0, skipped = 0 } = report ?? {};
  const namesOf = (wanted: TestCase['outcome']): string[] =>
    tests.flatMap(({ name, outcome }) => (outcome === wanted ? excerpt(name) : [])).slice(0, MAX_NAMES);
  const failures = tests.filter(({ outcome }) => outcome === 'failed');
  const { file, line } = failures[0] ?? {};
  return {
    job,
    counts: report && !isPartial ? { passed, failed, skipped } : undefined,
    isPartial,
    passed: namesOf('passed'),
    failed: namesOf('failed'),
    skipped: namesOf('skipped'),
    firstFailure: file ? { file, line } : undefined,
    mayBeFlaky: job.state === 'failed' && failures.length > 0 && !failures.some(({ isLoadError }) => isLoadError),
  };
}

/** What two runs on the same tree come to. */
function combine(earlier: CheckResult, later: CheckResult): CheckResult {
  const [passedBefore, passes] = [earlier.job.state === 'passed', later.job.state === 'passed'];
  const flaky = (names: string[]): string[] => [...new Set([...(earlier.flaky ?? []), ...names])];
  if (passes) return { ...later, flaky: passedBefore ? earlier.flaky : flaky(earlier.failed) };
  if (passedBefore && later.mayBeFlaky) return { ...earlier, flaky: flaky(later.failed), laterJob: later.job.id };
  const passedSince = earlier.failed.filter((name) => later.passed.includes(name) && !later.failed.includes(name));
  return { ...later, mayBeFlaky: false, flaky: passedSince.length > 0 ? flaky(passedSince) : earlier.flaky };
}

export class CheckResults {
  private readonly store: Store;
  private readonly values: Values<CheckResult>;
  private readonly listeners: ((tree: string | undefined) => void)[] = [];

  constructor(store: Store) {
    this.store = store;
    this.values = store.table({
      table: 'check_results',
      schema: checkResultSchema,
      subject: 'the result of the check',
    });
  }

  get(workspaceId: string, checkKey: string): CheckResult | undefined {
    return this.values.get(`${workspaceId} ${checkKey}`);
  }

  /** The listener is called when a tree has a new result. */
  onChange(listener: (tree: string | undefined) => void): void {
    this.listeners.push(listener);
  }

  add(workspaceId: string, checkKey: string, result: CheckResult): void {
    const earlier = this.get(workspaceId, checkKey);
    this.store.db.transaction(() => {
      this.values.set(`${workspaceId} ${checkKey}`, earlier ? combine(earlier, result) : result);
      this.deleteOld(workspaceId, KEPT_PER_WORKSPACE);
    });
    for (const listener of this.listeners) listener(result.job.tree);
  }

  deleteOld(workspaceId: string, kept: number): void {
    const sql = `DELETE FROM check_results WHERE rowid IN
                 (SELECT rowid FROM check_results WHERE key GLOB ? || ' *' ORDER BY rowid DESC LIMIT -1 OFFSET ?)`;
    this.store.db.run(sql, workspaceId, kept);
  }
}
