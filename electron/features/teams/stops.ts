import { isRunning } from '../../../shared/contract/agents/constants';
import { dependantsAndTeamOf, dependantsOf, stoppedWith } from '../../../shared/contract/agents/family';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Database } from '../../store/database';
import type { TeamActor } from './actor';
import type { RunAfterCommit } from './after-commit';
import type { TurnTracker } from './messages/turn-tracker';

const stopAll = (agents: AgentHandle[]): Promise<unknown> => Promise.all(agents.map((agent) => agent.stop()));

/** A relative that sleeps is stopped too, since a task or a note from the others would wake it. */
const stoppedWithOrAsleep = (agent: Agent, agents: Agent[]): Agent[] => [
  ...dependantsAndTeamOf(agent, agents).filter(({ status }) => isRunning(status) || status === 'asleep'),
  ...dependantsOf(agent, agents),
];

interface StopsDeps {
  db: Database;
  agents: Agents;
  turnTracker: TurnTracker;
  runAfterCommit: RunAfterCommit;
}

/** Stops an agent together with the relatives that go with it. */
export class Stops {
  private readonly deps: StopsDeps;

  constructor(deps: StopsDeps) {
    this.deps = deps;
  }

  async stop(
    agent: AgentHandle,
    params: Omit<CommandParams<'agent.stop'>, 'agent'>,
    { self }: TeamActor,
  ): Promise<void> {
    const { family, confirmed, discardDraft } = params;
    // Only the user can discard a draft.
    if (self || !(discardDraft || confirmed)) {
      const withDrafts = [agent, ...(family ? this.relatives(stoppedWith, agent) : [])];
      await Promise.all(withDrafts.map((each) => each.saveTerminalDraft({ mayDiscard: false })));
    }
    // An agent that stops its child always stops the child's dependants, since it could not reach them afterwards.
    const others = family || self ? this.relatives(stoppedWithOrAsleep, agent) : [];
    const all = [...new Set([agent, ...others])];
    this.markStopped(all, self);
    await stopAll(all);
  }

  /** Call this in the transaction that removes the agent. */
  stopDependants(agent: AgentHandle): void {
    const dependants = this.relatives(dependantsOf, agent);
    this.deps.runAfterCommit(() => stopAll(dependants));
    this.markStopped(dependants, agent);
  }

  private relatives(pick: typeof dependantsOf, agent: AgentHandle): AgentHandle[] {
    const { agents } = this.deps;
    return pick(agent.describe(), agents.list()).map(({ id }) => agents.find(id));
  }

  /** None of them gets a note about the others, and neither does the agent that stops them. */
  private markStopped(agents: AgentHandle[], by: AgentHandle | undefined): void {
    const { db, turnTracker } = this.deps;
    const informedIds = [by, ...agents].flatMap((agent) => agent?.record.id ?? []);
    db.transaction(() => {
      for (const agent of agents) agent.commit(() => turnTracker.markStopped(agent, informedIds));
    });
  }
}
