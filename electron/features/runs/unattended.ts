import { start as startAgent } from '../../../shared/contract/agents/commands';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { CommandInput, CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { RunResult } from '../../../shared/contract/runs/schemas';
import { DEFAULT_LIMITS } from '../../../shared/contract/teams/constants';
import { describeTurn } from '../../../shared/format/wording';
import { excerpt } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { USER } from '../../core/api';
import type { Transcripts } from '../../store/transcripts';
import type { Members } from '../teams/members';
import type { Starts } from '../teams/starts/starts';

interface UnattendedDeps {
  launcher: Launcher;
  starts: Starts;
  members: Members;
  transcripts: Transcripts;
}

/** Agents that nobody watches. They run in the chat view, where no dialog can block them, and with a team's guards. */
export class Unattended {
  private readonly deps: UnattendedDeps;

  constructor(deps: UnattendedDeps) {
    this.deps = deps;
  }

  /** Throws unless an agent with these settings could be started. */
  async check(start: CommandParams<'agent.start'>, provider: string): Promise<void> {
    this.requireAgentProvider(provider);
    await this.deps.launcher.check({ provider, cwd: start.cwd, settings: { ...start, mode: start.mode ?? 'ask' } });
  }

  /** `initialize` runs in the transaction that adds the agent. */
  async start(input: CommandInput<'agent.start'>, initialize?: (agent: AgentHandle) => void): Promise<AgentHandle> {
    const { starts, members } = this.deps;
    this.requireAgentProvider(input.provider);
    const wanted = parse(startAgent.input, { ...input, view: 'chat', file: input.file ?? false });
    return starts.start({ ...USER, self: undefined }, wanted, (agent) => {
      members.change(agent, { limits: { ...DEFAULT_LIMITS, ...members.get(agent).limits } });
      initialize?.(agent);
    });
  }

  /** Whether the user has paused everything. */
  get isPaused(): boolean {
    return this.deps.members.areAllPaused;
  }

  /** Whether the agent has done all that it will do without the user. */
  isFinished(agent: AgentHandle): boolean {
    const { outbox, record } = agent;
    const { turn, lastTurn, guard } = record.state;
    if (guard !== undefined || lastTurn?.failure?.kind === 'guard') return true;
    const hasMessages = outbox.entries.length > 0;
    // "Pause all" has interrupted its turn or holds its prompt, and "Resume" continues that.
    if (this.deps.members.get(agent).pausedTurn || (hasMessages && !outbox.isPaused && !record.problem)) return false;
    return !isRunning(agent.status) || (!turn && !hasMessages && !agent.isRecovering);
  }

  /** Throws unless the agent's last turn has completed. */
  resultOf({ record }: AgentHandle): Omit<RunResult, 'denied'> {
    const { transcripts } = this.deps;
    const { lastTurn, guard } = record.state;
    const failure = guard ?? lastTurn?.failure;
    if (failure?.kind === 'guard') throw new MusterError('guard', failure.message);
    if (!lastTurn)
      throw new MusterError('turn-failed', record.problem?.message ?? 'The agent did not take the prompt.');
    if (lastTurn.outcome !== 'completed')
      throw new MusterError(
        'turn-failed',
        `${describeTurn(lastTurn)}${failure ? `: ${excerpt(failure.message, 500)}` : '.'}`,
      );
    const { tokens, costUsd, isCostEstimated, hasUnknownCost } =
      transcripts.page(record.id, { limit: 10 }).rows.findLast((row) => row.kind === 'turn') ?? {};
    return {
      outcome: 'completed',
      answer: transcripts.lastWords(record.id) ?? '',
      sessionId: record.sessions.at(-1)?.id,
      tokens,
      costUsd,
      isCostEstimated,
      hasUnknownCost,
    };
  }

  private requireAgentProvider(provider: string | undefined): void {
    if (provider && this.deps.launcher.findProvider(provider).kind === 'shell')
      throw new MusterError('invalid', 'A shell cannot run unattended: it would run the prompt as commands.');
  }
}
