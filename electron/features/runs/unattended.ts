import { start as startAgent } from '../../../shared/contract/agents/commands';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { CommandInput, CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import { DEFAULT_LIMITS } from '../../../shared/contract/teams/constants';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { USER } from '../../core/api';
import type { Members } from '../teams/members';
import type { Starts } from '../teams/starts/starts';

interface UnattendedDeps {
  launcher: Launcher;
  starts: Starts;
  members: Members;
}

/** Starts an agent that nobody watches: in the chat view, where no dialog can block it, and with a team's guards. */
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

  private requireAgentProvider(provider: string | undefined): void {
    if (provider && this.deps.launcher.findProvider(provider).kind === 'shell')
      throw new MusterError('invalid', 'A shell cannot run unattended: it would run the prompt as commands.');
  }
}
