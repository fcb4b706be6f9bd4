import { isRunning, MODE_LABELS, type Status } from '../contract/agents/constants';
import type { Agent, ContextUse, PendingChange } from '../contract/agents/schemas';
import type { Row, ToolKind } from '../contract/agents/transcript';
import type { Failure, Outcome } from '../contract/agents/turns';
import type { Verdict } from '../contract/verdicts/schemas';
import { excerpt } from '../util/text';
import { verdictText } from './verdict-wording';

export const STATUS_WORDS: Record<Status, string> = {
  starting: 'Starting',
  working: 'Working',
  blocked: 'Needs you',
  idle: 'Idle',
  asleep: 'Asleep',
  exited: 'Exited',
  unknown: 'Status unknown',
};

export const TOOL_VERBS: Record<ToolKind, { present: string; past: string }> = {
  run: { present: 'Running', past: 'Ran' },
  read: { present: 'Reading', past: 'Read' },
  search: { present: 'Searching for', past: 'Searched for' },
  edit: { present: 'Editing', past: 'Edited' },
  agent: { present: 'Delegating:', past: 'Delegated:' },
  other: { present: 'Using', past: 'Used' },
};

/** The past tense is only for what is known to have run, and so not for a call that was denied. */
export const toolVerb = ({ tool, state, exitCode }: Extract<Row, { kind: 'tool' }>): string =>
  TOOL_VERBS[tool][state === 'ok' || exitCode !== undefined ? 'past' : 'present'];

const FAILURE_WORDS: Record<Failure['kind'], string> = {
  auth: 'Sign-in failed',
  quota: 'Limited',
  capacity: 'Model unavailable',
  context: 'Out of context',
  guard: 'Stopped by a guard',
  crash: 'Crashed',
  other: 'Failed',
};

const DAY_MS = 86_400_000;

/** The time of day, with the date if that is more than a day off. */
export function soonTime(at: number): string {
  const day = at - Date.now() > DAY_MS ? ({ month: 'short', day: 'numeric' } as const) : {};
  return new Date(at).toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
}

export const dayAndTime = (at: number, timeZone?: string): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short', timeZone });

export function failureTitle({ kind, retryAt }: Failure): string {
  return retryAt === undefined ? FAILURE_WORDS[kind] : `Limited until ${soonTime(retryAt)}`;
}

/** The largest whole unit: 40s, 2m, 3h, 5d. */
export function shortDuration(ms: number): string {
  const units = [
    ['d', DAY_MS],
    ['h', 3_600_000],
    ['m', 60_000],
  ] as const;
  const [unit, size] = units.find(([, size]) => ms >= size) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}

export function diffstatText({ added, removed }: { added?: number; removed?: number }): string {
  return [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(' ');
}

const UNKNOWN_OUTCOME = 'Ended, result unknown';

export function describeTurn({
  outcome,
  failure,
  durationMs,
}: {
  outcome: Outcome;
  failure?: Failure;
  durationMs?: number;
}): string {
  if (outcome === 'failed') return failure ? failureTitle(failure) : 'Failed';
  if (outcome === 'unknown') return UNKNOWN_OUTCOME;
  const word = outcome === 'completed' ? 'Completed' : 'Interrupted';
  return durationMs === undefined || durationMs < 1000
    ? word
    : `${word} ${outcome === 'completed' ? 'in' : 'after'} ${shortDuration(durationMs)}`;
}

/** A reply's first words, without the marks that only make sense as Markdown. */
export function plainWords(markdown: string): string {
  const hasTable = /\|\s*:?-{3}/.test(markdown);
  const text = hasTable ? markdown.replace(/ ?(?:\|\s*(?::?-{3,}:?\s*)?)+/g, ' ') : markdown;
  return text.replace(/```\w*|\*\*|`+|(^|\s)#{1,6}(?=\s)/g, '$1').trim();
}

/** Where there is no evidence to tell of, the agent's reply is quoted. */
export function verdictDetail({ state, summary, reason }: Verdict, reply: string | undefined): string {
  const isBare = state === 'unchanged' || reason === 'no-repository';
  return isBare && reply ? `“${plainWords(reply)}”` : summary;
}

const describeVerdict = (verdict: Verdict, reply: string | undefined): string =>
  verdictText({ ...verdict, summary: verdictDetail(verdict, reply) });

/** Whether its verdict is the news, and not what it is doing or why its turn ended early. */
export function showsVerdict({ verdict, status, problem, lastTurn, team, stale }: Agent): boolean {
  const isCutShort = verdict?.state === 'incomplete' && lastTurn !== undefined && lastTurn.outcome !== 'completed';
  const hasOtherNews =
    problem ?? stale ?? (team?.isPaused || isCutShort || (lastTurn?.isUnfinished && verdict?.state === 'unchanged'));
  return verdict !== undefined && (status === 'idle' || status === 'asleep' || status === 'exited') && !hasOtherNews;
}

export const isRepairing = ({ repair, status }: Agent): boolean =>
  status === 'working' && repair !== undefined && repair.round > 0 && !repair.stopped;

/** What an agent is doing, or how its last work ended, in one line. */
export function describeAgent(agent: Agent): string {
  const { status, activity, lastTurn, problem, exitCode, unread, team, mirror, stale, verdict } = agent;
  if (stale?.status === 'unknown') return 'Offline';
  if (stale) return `Offline. Last known: ${describeAgent({ ...agent, ...stale, stale: undefined })}`;
  if (verdict && showsVerdict(agent)) return describeVerdict(verdict, lastTurn?.summary);
  const word = STATUS_WORDS[status];
  if (mirror?.stale) return `Stale: ${mirror.stale}`;
  if (problem) return excerpt(problem.message);
  if (status === 'exited' && !(mirror && unread)) return exitCode ? `Exited with code ${exitCode}` : word;
  if (status !== 'idle' && isRunning(status)) return activity ?? word;
  if (team?.isPaused) return 'Paused';
  if (!lastTurn || (status === 'asleep' && !unread)) return word;
  if (lastTurn.failure) return `${failureTitle(lastTurn.failure)}: ${excerpt(lastTurn.failure.message)}`;
  if (lastTurn.outcome === 'interrupted') return 'Interrupted';
  if (lastTurn.outcome === 'unknown') return UNKNOWN_OUTCOME;
  if (lastTurn.isUnfinished) return plainWords(lastTurn.summary ?? '');
  return lastTurn.summary ? `Done: ${plainWords(lastTurn.summary)}` : 'Done';
}

export function describePending(pending: PendingChange): string {
  const { view, model, effort, mode, isNewSession, isNewPolicy, isNewAccount } = pending;
  const parts = [
    isNewSession && 'a new session',
    isNewPolicy && 'its new team rules',
    isNewAccount && 'its changed account',
    pending.isNewSettings && 'your changed settings',
    (pending.isSandboxWider || pending.isSandboxNarrower) && 'its changed sandbox',
    view && `the ${view} view`,
    model,
    effort && `${effort} effort`,
  ];
  return `Switches to ${[...parts, mode && `"${MODE_LABELS[mode]}"`].filter(Boolean).join(', ')} when the turn ends`;
}

/** 950, 12.4k, 1.2M. */
export const shortCount = (count: number): string =>
  new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format(count).replace('K', 'k');

export const costText = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

export function describeContext({ tokens, limit }: ContextUse): string {
  return limit ? `${Math.round((tokens / limit) * 100)}% of context` : `${shortCount(tokens)} tokens of context`;
}
