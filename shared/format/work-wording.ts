import type { Agent } from '../contract/agents/schemas';
import { SCRIPTS } from '../contract/jobs/constants';
import type { CheckConsent, Job } from '../contract/jobs/schemas';
import type { Standing } from '../contract/races/schemas';
import type { Finding } from '../contract/radar/schemas';
import type { AgentGit, Conflict, Diffstat, PullRequest, SetupFile } from '../contract/worktrees/schemas';
import { counted, listed } from '../util/text';
import { allowanceLines } from './setup-lines';
import { diffstatText, shortDuration } from './wording';

const MAX_RANGES = 5;
const MAX_NAMED_FILES = 20;
const NO_SANDBOX = 'It had no sandbox, because this machine has none.';

/** Why an agent's changes cannot be read. The window has buttons for a lost worktree, so it names no command. */
export const changesProblem = (agent: Agent | undefined): string | undefined =>
  agent?.git?.worktree?.isGone ? 'Its worktree is gone.' : agent?.git?.problem;

/** "src/cart.ts, lines 14 to 18", for each of the first files. */
export function describeFiles({ files, lines }: Finding, most = MAX_NAMED_FILES): string[] {
  const named = files.slice(0, most).map((path) => {
    const ranges = (Object.hasOwn(lines, path) && lines[path]) || [];
    const parts = ranges
      .slice(0, MAX_RANGES)
      .map(([first, last]) => (first === last ? `${first}` : `${first} to ${last}`));
    const noun = /^\d+$/.test(parts.join()) ? 'line' : 'lines';
    return parts.length === 0
      ? path
      : `${path}, ${noun} ${parts.join(', ')}${ranges.length > MAX_RANGES ? ' and more' : ''}`;
  });
  return files.length > named.length ? [...named, `and ${counted(files.length - named.length, 'more file')}`] : named;
}

export const describeChanges = (changes: Diffstat | undefined): string =>
  changes?.files ? `${counted(changes.files, 'file')} ${diffstatText(changes)}`.trim() : 'no changes';

function describePullChecks(checks: PullRequest['checks']): string | undefined {
  const failed = checks.filter(({ state }) => state === 'failed').length;
  const cancelled = checks.filter(({ bucket }) => bucket === 'cancel').length;
  if (checks.length === 0) return undefined;
  if (failed > 0) return `${counted(failed, 'check')} failed`;
  if (checks.some(({ state, bucket }) => state === 'pending' && bucket !== 'cancel')) return 'checks pending';
  if (cancelled > 0) return `${counted(cancelled, 'check')} cancelled`;
  return checks.every(({ bucket }) => bucket === 'skipping') ? 'checks skipped' : 'checks passed';
}

export function describePull({ number, state, checks, review, comments }: PullRequest): string {
  if (state !== 'open') return `#${number} ${state}`;
  const checked = describePullChecks(checks);
  return [`#${number}`, checked, review?.replace('-', ' '), comments > 0 && counted(comments, 'comment')]
    .filter(Boolean)
    .join(', ')
    .replace(',', '');
}

/** The fields that the file sets. */
export function setupFields(file: SetupFile): [name: string, value: string][] {
  const fields = SCRIPTS.map((script): [string, string] => [script, file[script] ?? '']);
  fields.unshift(['copy', file.copy.join(', ')]);
  fields.push(['timeout', file.timeoutMs ? shortDuration(file.timeoutMs) : '']);
  fields.push(['sandbox', allowanceLines(file.sandbox).join(', ')]);
  return fields.filter(([, value]) => value);
}

export const describeCheck = ({ check }: Standing): string => check ?? 'not run';

export function consentText({ isGiven, sandbox }: CheckConsent): string {
  if (sandbox.isAvailable) return 'Checks run in the sandbox, so they need no consent.';
  return isGiven
    ? "This machine has no sandbox. You have allowed Muster to start this workspace's checks by itself all the same."
    : "This machine has no sandbox, so Muster starts no check by itself in this workspace. A check would run an agent's code with all of your access.";
}

export const CONFLICT_WORDS: Record<Conflict['kind'], string> = {
  markers: 'conflict markers',
  binary: 'changed on both sides',
  deleted: 'changed on one side, deleted on the other',
  renamed: 'renamed or moved differently',
  mode: 'different permissions',
};

export const describeConflict = ({ path, kind }: Conflict): string => `${path} (${CONFLICT_WORDS[kind]})`;

export const describeMerge = ({ conflicts }: NonNullable<AgentGit['merge']>): string =>
  conflicts.length > 0
    ? `unresolved in ${listed(conflicts.map(describeConflict))}`
    : 'resolved, and committed with its work';

export const jobTitle = ({ kind, command }: Job): string => (kind === 'hook' ? `${command} hook` : `${kind} command`);

export const hasFailed = ({ state }: Job): boolean => state === 'failed' || state === 'timed-out';

export const queueText = (place: number): string =>
  place === 1 ? 'next in the queue' : `number ${place} in the queue`;

/** A job's state, and what there is to say of its sandbox. */
export function describeJob(job: Job): string {
  const { state, exitCode, summary, queuePlace, limitMs = 0 } = job;
  const outcome = {
    running: queuePlace ? `is waiting, ${queueText(queuePlace)}` : 'is running',
    passed: 'passed',
    failed: exitCode === undefined ? 'failed' : `exited with code ${exitCode}`,
    'timed-out': `was stopped at its time limit of ${shortDuration(limitMs)}`,
    stopped: 'was stopped',
  }[state];
  const text = `The ${jobTitle(job)} ${outcome}${summary ? `: ${summary}` : '.'}`;
  const note = job.isSandboxed === false ? NO_SANDBOX : job.refusalText;
  return note ? `${text.replace(/(?<![.!?])$/, '.')} ${note}` : text;
}
