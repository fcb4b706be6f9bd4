import { dependantsOf, stoppedWith } from '../../../shared/contract/agents/family';
import { MusterError } from '../../../shared/contract/errors';
import type { Supervisor } from '../../agents/supervisor';
import type { TeamActor } from './actor';
import type { Teams } from './teams';

export const familyOf = ({ record }: Supervisor): string => record.member.family ?? record.id;

export const areFamily = (a: Supervisor, b: Supervisor): boolean => familyOf(a) === familyOf(b);

/** Who started whom. A family is an agent with all below it, or a team that started together. */
export class Families {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  parentOf({ record }: Supervisor): Supervisor | undefined {
    return this.teams.roster.get(record.parentId);
  }

  childrenOf({ record }: Supervisor): Supervisor[] {
    return this.teams.all().filter((other) => other.record.parentId === record.id);
  }

  /** The agent is one of them. */
  membersOf(agent: Supervisor): Supervisor[] {
    return this.teams.roster.all().filter((other) => areFamily(agent, other) && other.provider.kind !== 'shell');
  }

  depthOf(agent: Supervisor): number {
    const parent = this.parentOf(agent);
    return parent ? this.depthOf(parent) + 1 : 0;
  }

  detach(agent: Supervisor): void {
    if (!this.parentOf(agent)) throw new MusterError('invalid', `${agent.record.name} has no parent.`);
    agent.ledger.commit(({ member }) => {
      member.isDetached = true;
    });
  }

  /** An agent's stop always takes its child's dependants along, since it could not reach them afterwards. */
  async stop(agent: Supervisor, withFamily: boolean, { self }: TeamActor): Promise<void> {
    const others = withFamily || self ? [...this.pick(stoppedWith, agent), ...this.pick(dependantsOf, agent)] : [];
    await this.stopAll([...new Set([agent, ...others])], self);
  }

  /** The dependants of an agent that is being removed stop, and all its children keep the bounds that it set them. */
  orphan(agent: Supervisor): void {
    const { policies } = this.teams;
    for (const child of this.childrenOf(agent)) policies.inheritFrom(agent, child);
    this.teams.inBackground(this.stopAll(this.pick(dependantsOf, agent), agent));
  }

  private pick(relatives: typeof dependantsOf, agent: Supervisor): Supervisor[] {
    const { roster } = this.teams;
    return relatives(agent.describe(), roster.list()).map(({ id }) => roster.find(id));
  }

  /** None of them is told of the others' end, and nor is the agent that stops them. */
  private async stopAll(agents: Supervisor[], by: Supervisor | undefined): Promise<void> {
    const knowing = [by, ...agents].map((agent) => agent?.record.id);
    this.teams.store.db.transaction(() => {
      for (const agent of agents) agent.ledger.commit(() => this.teams.replies.sideline(agent, knowing));
    });
    await Promise.all(agents.map((agent) => agent.stop()));
  }
}
