import type { Agent } from '../contract/agents/schemas';
import { FLAKY, MAX_REPAIRS, type VerdictState } from '../contract/verdicts/constants';
import type { Flag, Repair, TestCounts, Verdict, VerdictCheck } from '../contract/verdicts/schemas';
import { counted, excerpt } from '../util/text';

export const VERDICT_WORDS: Record<VerdictState, string> = {
  checking: 'Checking',
  ready: 'Ready',
  suspect: 'Suspect',
  failing: 'Failing',
  unchecked: 'Unchecked',
  asks: 'Asks',
  incomplete: 'Incomplete',
  unchanged: 'Unchanged',
  landed: 'Landed',
};

export const verdictText = ({ state, summary }: Pick<Verdict, 'state' | 'summary'>): string =>
  `${VERDICT_WORDS[state]}: ${summary}`;

/** Its turn ended on a question in plain words, and no answer is on its way. */
export const stopsOnQuestion = ({ verdict, requests, queued, status, stale }: Agent): boolean =>
  verdict?.state === 'asks' && requests.length === 0 && queued === 0 && status !== 'blocked' && !stale;

export const needsUser = (agent: Agent): boolean => agent.status === 'blocked' || stopsOnQuestion(agent);

/** The flags that make work suspect. */
export const blamed = (flags: Flag[]): Flag[] => flags.filter(({ kind }) => kind !== FLAKY);

export const flagPlace = ({ file, line }: Flag): string | undefined => (file && line ? `${file}:${line}` : file);

export function flagText(flag: Flag): string {
  const place = flagPlace(flag);
  return `${flag.text}${place ? ` (${place})` : ''}${flag.detail ? `: ${flag.detail}` : ''}`;
}

export const totalOf = ({ passed, failed, skipped }: TestCounts): number => passed + failed + skipped;

/** For example, "213 passed, 1 skipped". */
export const countsText = ({ passed, failed, skipped }: TestCounts): string =>
  [`${passed} passed`, failed > 0 && `${failed} failed`, skipped > 0 && `${skipped} skipped`]
    .filter(Boolean)
    .join(', ');

export function failedTestsText([first = '', ...others]: string[], count = others.length + 1): string {
  const more = count > 1 ? ` and ${count - 1} more` : '';
  return `${counted(count, 'test')} ${count === 1 ? 'fails' : 'fail'}: "${excerpt(first, 100)}"${more}`;
}

export const repairText = ({ round }: Repair): string => `Repair ${round} of ${MAX_REPAIRS}`;

export interface EvidenceLine {
  tone: 'ok' | 'warn' | 'bad';
  text: string;
  file?: string;
  /** The file with its line. */
  place?: string;
  detail?: string;
}

export function evidenceLineText({ tone, text, place, detail }: EvidenceLine): string {
  const mark = { ok: '✓', warn: '!', bad: '✗' }[tone];
  return `${mark} ${text}${place ? ` (${place})` : ''}${detail ? `: ${detail}` : ''}`;
}

function checkLine(check: VerdictCheck, verdict: Verdict): EvidenceLine {
  const { command, exitCode, tests, baseTests, durationMs } = check;
  const detail = [
    tests && countsText(tests),
    baseTests && `${totalOf(baseTests)} ${verdict.base ? `on ${verdict.base}` : 'before'}`,
    exitCode !== 0 && `exit code ${exitCode}`,
    `${Math.max(1, Math.round(durationMs / 1000))} s`,
  ];
  return {
    tone: exitCode === 0 ? 'ok' : 'bad',
    text: `${excerpt(command, 100)} ${exitCode === 0 ? 'passes' : 'fails'}${verdict.base ? `, merged with ${verdict.base}` : ''}`,
    detail: detail.filter(Boolean).join(' · '),
  };
}

function failureLines({ failedTests, baseFails }: VerdictCheck, { base }: Verdict): EvidenceLine[] {
  const where = base ? `on ${base}` : 'without its changes';
  const subject = failedTests.length > 1 ? 'They fail' : 'It fails';
  return [
    ...failedTests.slice(0, 10).map((text): EvidenceLine => ({ tone: 'bad', text })),
    ...(baseFails ? [{ tone: 'warn', text: `${subject} ${where} too` } as const] : []),
  ];
}

function baseSuiteLines({ baseSuite }: VerdictCheck, { base }: Verdict): EvidenceLine[] {
  if (baseSuite === 'failed') return [];
  if (baseSuite === 'no-tests') return [{ tone: 'warn', text: 'All of the tests are its own' }];
  if (!baseSuite) return [{ tone: 'ok', text: 'The tests, and what runs them, are unchanged' }];
  const detail = baseSuite === 'passed-renamed' ? 'With the names and imports that it has changed' : undefined;
  return [{ tone: 'ok', text: `The ${base ? `tests of ${base}` : 'earlier tests'} pass on its code`, detail }];
}

/** What a verdict rests on, the most worrying first. */
export function evidenceOf(verdict: Verdict): EvidenceLine[] {
  const { flags, check, conflicts = [], failedCi = [], base } = verdict;
  const details = check && (check.exitCode === 0 ? baseSuiteLines(check, verdict) : failureLines(check, verdict));
  const flagLines = flags.map(
    (flag): EvidenceLine => ({
      tone: 'warn',
      text: flag.text,
      file: flag.file,
      place: flagPlace(flag),
      detail: flag.detail,
    }),
  );
  const checkLines = check && details ? [checkLine(check, verdict), ...details] : [];
  return [
    ...conflicts.map((place): EvidenceLine => ({ tone: 'bad', text: `It conflicts with ${base}`, place })),
    ...failedCi.map((detail): EvidenceLine => ({ tone: 'bad', text: 'A check of its pull request failed', detail })),
    ...(check?.exitCode ? [...checkLines, ...flagLines] : [...flagLines, ...checkLines]),
  ];
}
