import { errorData } from '../../../shared/contract/errors';
import type { Standing } from '../../../shared/contract/races/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { EventBus } from '../../core/events';
import type { Checks } from '../checks/checks';
import { readPendingWork } from '../landing/pending-work';
import type { WorkingCopies } from '../worktrees/working-copy';
import type { RaceEntries } from './entry';

interface Deps {
  entries: RaceEntries;
  events: EventBus;
  workingCopies: WorkingCopies;
  checks: Checks;
}

/** Checks each entrant's files after its turns. */
export class RaceChecks {
  private readonly deps: Deps;
  /** By agent, how many of its checks are waiting or running. */
  private readonly pending = new Map<AgentHandle, number>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Does nothing for an agent that is in no race, or whose turn did not complete. */
  async runAfterTurn(agent: AgentHandle): Promise<void> {
    const entry = this.deps.entries.get(agent);
    if (!entry || agent.record.state.lastTurn?.outcome !== 'completed') return;
    this.countPending(agent, 1);
    try {
      await this.run(agent);
    } catch (error) {
      agent.note(`The race's check did not run: ${errorData(error).message}`);
      throw error;
    } finally {
      this.countPending(agent, -1);
      this.deps.events.publish({ type: 'standings', race: entry.name });
    }
  }

  /** The result for the agent's files as `tree` has them. A run on that tree counts, whoever asked for it. */
  async resultOf(agent: AgentHandle, tree: string | undefined): Promise<Standing['check']> {
    const { entries, checks } = this.deps;
    const { state } = (tree && (await checks.lastOn(agent, tree))) || {};
    const currentKey = await checks.sandboxKeyOf(agent);
    if (this.pending.has(agent)) return 'running';
    const { result } = entries.get(agent) ?? {};
    if (state && state !== 'stopped') return state === 'timed-out' ? 'failed' : state;
    if (!result || result.tree !== tree || (result.sandboxKey ?? currentKey) !== currentKey) return undefined;
    return result.hasPassed ? 'passed' : 'failed';
  }

  /** Whether the agent has a check, which Muster may not start. */
  async needsConsent(agent: AgentHandle): Promise<boolean> {
    const { checks } = this.deps;
    return (await checks.needsConsent(agent)) && Boolean(await checks.commandOf(agent).catch(() => undefined));
  }

  private async run(agent: AgentHandle): Promise<void> {
    const { entries, workingCopies, checks } = this.deps;
    const copy = workingCopies.of(agent);
    await agent.turnSaved();
    const command = await checks.commandOf(agent);
    if (!command || agent.isBusy || agent.isDisposed) return;
    const { tree, parents, branch } = await readPendingWork(copy);
    const sandboxKey = await checks.sandboxKeyOf(agent);
    const { state } = await checks.runUnasked(copy, { tree, heads: parents, branch }, command);
    if (state === 'stopped') return;
    entries.update(agent, (entry) => {
      entry.result = { tree, hasPassed: state === 'passed', sandboxKey };
    });
  }

  private countPending(agent: AgentHandle, by: number): void {
    const count = (this.pending.get(agent) ?? 0) + by;
    if (count > 0) this.pending.set(agent, count);
    else this.pending.delete(agent);
  }
}
