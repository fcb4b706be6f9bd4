export interface TestCase {
  name: string;
  /** The enclosing titles, joined by " > ". */
  suite?: string;
  file?: string;
  line?: number;
  outcome: 'passed' | 'failed' | 'skipped';
  /** The entry is a file or package that failed to load. It counts as one failed test. */
  isLoadError?: true;
}

export interface TestReport {
  passed: number;
  failed: number;
  skipped: number;
  /** The tests that the output names, which may be only the failed ones. */
  tests: TestCase[];
  /** More tests may have passed than `passed` says. */
  isPartial?: true;
}
