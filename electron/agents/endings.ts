// What the end of a runtime means for its agent.

import type { View } from '../../shared/contract/agents/constants';
import type { Failure } from '../../shared/contract/agents/turns';
import type { ErrorData } from '../../shared/contract/error-data';
import { excerpt } from '../../shared/util/text';
import { describeExit, type ProcessRole, type RuntimeRecord } from '../keeper/client/runtime';
import type { MemoryScopes } from '../platform/memory-scopes';
import type { AgentStore } from './agent-store';
import type { AgentHandle } from './handle';
import type { Ending } from './record';

const KEEPER_DIED = "Its processes were lost: Muster's keeper, which held them, crashed or was killed.";
const KEEPER_GONE = 'Its processes were lost, as happens when the machine restarts.';

/** The process whose exit is the agent's. */
export const roleOf = (view: View): ProcessRole => (view === 'chat' ? 'server' : 'terminal');

/** The first thing that a failing program prints is the cause; what follows is its consequences. */
export function launchProblem(what: string, shown: string): ErrorData {
  const lines = shown.split('\n').filter((line) => /\p{L}/u.test(line));
  const first = lines.find((line) => /error|fail|cannot|invalid|unknown|not found|denied/i.test(line)) ?? lines[0];
  return {
    code: 'launch-failed',
    message: first ? `${what}: ${excerpt(first, 300)}` : `${what}, having printed nothing.`,
  };
}

/** What looks like a crash may be the kernel's kill at the memory limit. */
export async function explainEnding(
  scopes: MemoryScopes,
  { record }: AgentHandle,
  ending: Ending,
  runtime: RuntimeRecord,
): Promise<Ending> {
  if (record.kind !== 'agent' || !['exited', 'crashed', 'failed-launch'].includes(ending.kind)) return ending;
  const { activity } = record.state;
  const message = await scopes.explainKill(runtime.id, activity && `Its last step: ${activity}`);
  return message ? { kind: 'over-limit', message } : ending;
}

interface End {
  ending: Ending;
  runtime: RuntimeRecord;
  /** What its terminal showed, if it had one. */
  shown: string | undefined;
  /** What a feature knows of why the launch failed. */
  explainLaunch(output: string): string | undefined;
}

export function recordEnd(agent: AgentHandle, store: AgentStore, { ending, runtime, shown, explainLaunch }: End): void {
  const { record, provider } = agent;
  const { label, can } = provider.info;
  const exit = runtime.processes[roleOf(record.view)]?.exit;
  const stderr = runtime.processes.server?.stderr?.trim() ?? '';
  const wasStarting = record.state.phase === 'starting';
  // A user leaves a terminal by ending its program, but nobody ends a chat's that way.
  const isBad = ending.kind === 'exited' && exit && (exit.signal || exit.code !== 0 || record.view === 'chat');
  const cause = ending.kind === 'crashed' ? ending.cause : isBad ? describeExit(exit) : undefined;
  const crash = (message: string): Failure => ({ kind: 'crash', message: message.trimEnd() });

  let failure = cause && record.kind !== 'shell' ? crash(`${label} ${cause}.\n${stderr}`) : undefined;
  const hasKeeperDied = ending.kind === 'orphaned' && ending.wasSeen;
  if (ending.kind === 'orphaned') failure = crash(hasKeeperDied ? KEEPER_DIED : KEEPER_GONE);
  if (ending.kind === 'over-limit') {
    failure = { kind: 'other', message: ending.message };
    agent.brief(`Muster ended your last process. ${ending.message} Do not run that again unchanged.`);
  }
  // A call shows that a turn was under way, though the signal of its start died with the keeper.
  if (failure && !wasStarting && agent.transcript.activeKeys.length > 0) agent.report({ type: 'turn-started' });
  let problem = ending.kind === 'failed-launch' ? ending.problem : undefined;
  if (ending.kind === 'over-limit' && !record.state.turn) {
    problem = { code: 'not-running', message: ending.message };
    agent.note(ending.message);
    agent.notify({ kind: 'failed', text: ending.message, failure });
  } else if (wasStarting && cause) {
    problem = launchProblem(`${label} ${cause} while starting`, shown ?? stderr);
  } else if (failure && cause && !record.state.turn) {
    problem = { code: 'not-running', message: failure.message };
    agent.notify({ kind: 'failed', text: failure.message, failure });
  } else if (hasKeeperDied && !can.resume) {
    problem = { code: 'not-running', message: KEEPER_DIED };
  }
  const explanation = wasStarting && problem && explainLaunch([shown, stderr, problem.message].join('\n'));
  if (problem && explanation)
    problem = { ...problem, message: `${problem.message.replace(/\.?$/, '.')} ${explanation}` };
  store.set({ problem, exitCode: ending.kind === 'exited' && !exit?.signal ? exit?.code : undefined });

  const hasHistory = record.sessions.some((session) => session.hasHistory);
  const neverStarted = wasStarting && problem !== undefined && !hasHistory;
  const canResume = can.resume && !neverStarted && problem?.code !== 'session-missing';
  agent.report({ type: 'stopped', canResume, failure });
}
