import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { RunResult } from '../../../shared/contract/runs/schemas';
import { describeTurn } from '../../../shared/format/wording';
import { excerpt } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { consentOf } from '../archives/removal';
import type { Teams } from '../teams/teams';
import { startUnattended } from './start';

const RETURN_MS = 5000;

/** The agents of the runs that somebody waits for. */
const attended = new Set<string>();

/** Resolves when the turn is over, with what was refused on the way. */
async function seeThrough(agent: Supervisor, signal: AbortSignal): Promise<string[]> {
  const { record } = agent;
  const denied: string[] = [];
  const answered = new Set<string>();
  const waiting = (): Request | undefined => agent.requests.find(({ id, isAside }) => !isAside && !answered.has(id));
  const isOver = (): boolean => {
    const { turn, lastTurn, guard } = record.state;
    const isGuarded = guard !== undefined || lastTurn?.failure?.kind === 'guard';
    // Pause all has cut its turn or holds its prompt, and Resume takes that up again.
    const goesOn = record.member.cut || (record.outbox.length > 0 && !record.isQueuePaused && !record.problem);
    if (isGuarded || goesOn) return isGuarded;
    return !isRunning(agent.status) || (!turn && record.outbox.length === 0 && !agent.isRecovering);
  };
  for (;;) {
    await agent.until(() => isOver() || waiting() !== undefined, signal);
    const request = waiting();
    if (isOver() || !request) return denied;
    answered.add(request.id);
    denied.push(excerpt(request.summary));
    // It may have been withdrawn, or answered by the user.
    await agent.answers.give({ requestId: request.id, decision: 'deny', scope: 'once' }).catch(() => {});
  }
}

function resultOf(teams: Teams, { record }: Supervisor): Omit<RunResult, 'denied'> {
  const { lastTurn, guard } = record.state;
  const failure = guard ?? lastTurn?.failure;
  if (failure?.kind === 'guard') throw new MusterError('guard', failure.message);
  if (!lastTurn) throw new MusterError('turn-failed', record.problem?.message ?? 'The agent did not take the prompt.');
  if (lastTurn.outcome !== 'completed')
    throw new MusterError(
      'turn-failed',
      `${describeTurn(lastTurn)}${failure ? `: ${excerpt(failure.message, 500)}` : '.'}`,
    );
  const { transcripts } = teams.store;
  const { tokens, costUsd } =
    transcripts.page(record.id, { limit: 10 }).rows.findLast((row) => row.kind === 'turn') ?? {};
  return {
    outcome: 'completed',
    answer: transcripts.lastWords(record.id) ?? '',
    sessionId: record.sessions.at(-1)?.id,
    tokens,
    costUsd,
  };
}

/** One turn from start to end. However it ends, no process is left. */
export async function runTurn(
  teams: Teams,
  wanted: CommandParams<'agent.run'>,
  cancelled: AbortSignal | undefined,
): Promise<RunResult> {
  const { id = randomUUID(), schema, timeoutSeconds, worktree, keep, prompt, ...settings } = wanted;
  const expected = schema === undefined ? undefined : (await import('./answer-schema')).answerSchema(schema);
  const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const signal = AbortSignal.any([timeout, ...(cancelled ? [cancelled] : [])]);
  const isKept = keep || worktree;
  const text = expected ? `${prompt}\n\n${expected.instruction}` : prompt;
  const starting = startUnattended(teams, {
    ...settings,
    id,
    prompt: text,
    channels: [],
    worktree: worktree ? {} : undefined,
  });
  const stopEarly = (): void =>
    void teams.roster
      .get(id)
      ?.stop()
      .catch(() => {});
  signal.addEventListener('abort', stopEarly);
  attended.add(id);
  try {
    const agent = await starting;
    signal.throwIfAborted();
    agent.ledger.commit((record) => Object.assign(record, { isMuted: !isKept, run: { isKept } }));
    const denied = await seeThrough(agent, signal);
    signal.throwIfAborted();
    await agent.turnSaved();
    const result = resultOf(teams, agent);
    return { ...result, denied, agent: isKept ? agent.record.name : undefined, value: expected?.read(result.answer) };
  } catch (error) {
    throw timeout.aborted ? new MusterError('timeout', 'The run was stopped at its time-out.') : error;
  } finally {
    signal.removeEventListener('abort', stopEarly);
    attended.delete(id);
    const agent = teams.isDisposed ? undefined : teams.roster.get(id);
    if (agent) await endRun(teams, agent, isKept);
  }
}

async function endRun(teams: Teams, agent: Supervisor, isKept: boolean): Promise<void> {
  agent.ledger.commit((record) => Object.assign(record, { run: isKept ? undefined : { isKept } }));
  await (isKept
    ? agent.stop()
    : teams.around.work.removal.remove(agent.record.id, { ...consentOf(true), erase: true }));
}

/** For a new host: ends the runs whose commands do not come back to wait for them. */
export async function endAbandonedRuns(teams: Teams): Promise<void> {
  const running = teams.roster.all().filter(({ record }) => record.run);
  if (running.length > 0) await delay(RETURN_MS, undefined, { ref: false });
  for (const agent of running) {
    const { id, run } = agent.record;
    if (run && !attended.has(id) && !teams.isDisposed && !agent.isDisposed) await endRun(teams, agent, run.isKept);
  }
}
