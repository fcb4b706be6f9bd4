import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { ToolGroup } from '../../../shared/contract/teams/constants';
import { narrowerPolicy, readPolicy } from '../../../shared/contract/teams/policy';
import type { Policy } from '../../../shared/contract/teams/schemas';
import type { Supervisor } from '../../agents/supervisor';
import type { Terms } from '../../agents/teamwork';
import { type ApprovalRequest, NeedsApproval } from '../../core/approval';
import type { AgentActor } from './actor';
import type { Teams } from './teams';

const CLOSED_TO = { messaging: 'messages outside its family', starting: 'starting agents' };

export function forbidden({ record }: Supervisor, reason = 'that is for the user alone'): MusterError {
  return new MusterError('forbidden', `The agent ${record.name} may not do this: ${reason}.`);
}

/** Undefined leaves a value as it is, and null takes it away. */
function changed<Values extends object>(values: Values, changes: object = {}): Values {
  const all = [...Object.entries(values), ...Object.entries(changes).filter(([, value]) => value !== undefined)];
  return Object.fromEntries([...new Map(all)].filter(([, value]) => value !== null)) as Values;
}

/** What the user lets each agent do with others. Nothing is kept from one call to the next. */
export class Policies {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  own({ record }: Supervisor): Partial<Policy> {
    return readPolicy(record.member.policy);
  }

  /** Its own in place of its workspace's, and never wider than its parent's. */
  of(agent: Supervisor): Policy {
    const policy = { ...this.teams.around.workspaces.get(agent.record.workspaceId).policy, ...this.own(agent) };
    const parent = this.teams.families.parentOf(agent);
    return parent ? narrowerPolicy(policy, this.of(parent)) : policy;
  }

  /** Returns if the agent may. Otherwise throws a refusal, or what makes the call a request to the user. */
  require({ self, approval }: AgentActor, kind: keyof Policy, wish: ApprovalRequest): void {
    const level = this.of(self)[kind];
    if (level === 'closed') throw forbidden(self, `its policy is closed to ${CLOSED_TO[kind]}`);
    if (level !== 'open' && !approval && !self.record.member.allowed.includes(wish.subject))
      throw new NeedsApproval(wish);
  }

  isClosed(agent: Supervisor): boolean {
    return this.of(agent).messaging === 'closed';
  }

  toolsOf(agent: Supervisor): ToolGroup[] {
    const { families } = this.teams;
    const { role, channels, publish } = agent.record.member;
    const { messaging, starting } = this.of(agent);
    const start = starting !== 'closed';
    const message = messaging !== 'closed' || start || families.membersOf(agent).length > 1;
    const has: Record<ToolGroup, boolean> = {
      always: true,
      start,
      children: start || families.childrenOf(agent).length > 0,
      message,
      post: message && publish.length > 0,
      channels: channels.length > 0,
      role: role !== undefined,
    };
    return (Object.keys(has) as ToolGroup[]).filter((group) => has[group]);
  }

  terms(agent: Supervisor): Terms {
    const isInboxOpen = agent.provider.hasOwnInbox === true && this.of(agent).messaging === 'open';
    return { tools: this.toolsOf(agent).join(), isInboxOpen };
  }

  async setForWorkspace({ workspaceId, ...levels }: CommandParams<'workspace.policy'>): Promise<void> {
    const { workspaces } = this.teams.around;
    workspaces.change(workspaceId, { policy: JSON.stringify(changed(workspaces.get(workspaceId).policy, levels)) });
    await this.apply();
  }

  async arrange(agent: Supervisor, wanted: Omit<CommandParams<'agent.arrange'>, 'agent'>): Promise<void> {
    if (agent.provider.kind === 'shell')
      throw new MusterError('unsupported', `${agent.record.name} is a shell, and in no team.`);
    const { role, channels, publish, limits, familyLimits, messaging, starting } = wanted;
    const lastPost = this.teams.store.posts.lastSeq();
    agent.ledger.commit(({ member }) => {
      const wasFollowing = member.publish.join() === member.channels.join();
      member.role = role === undefined ? member.role : (role ?? undefined);
      member.allWorkspaces = (wanted.allWorkspaces ?? member.allWorkspaces) || undefined;
      member.channels = channels ?? member.channels;
      member.publish = publish ?? (wasFollowing ? member.channels : member.publish);
      member.heard = Object.fromEntries(
        member.channels.map((name) => [name, this.teams.channels.cursorOf(agent, name) ?? lastPost]),
      );
      member.limits = changed(member.limits, limits);
      member.policy = changed(this.own(agent), { messaging, starting });
      for (const relative of familyLimits ? this.teams.families.membersOf(agent) : [])
        relative.ledger.commit((record) => {
          record.member.familyLimits = changed(record.member.familyLimits, familyLimits);
        });
    });
    await this.apply();
  }

  /** For a child that loses its parent. */
  inheritFrom(parent: Supervisor, child: Supervisor): void {
    const policy = this.of(child);
    const kinds = Object.keys(this.own(parent)) as (keyof Policy)[];
    child.ledger.commit(({ member }) => {
      member.policy = { ...this.own(child), ...Object.fromEntries(kinds.map((kind) => [kind, policy[kind]])) };
    });
  }

  /** Calls follow a policy at once. A launch that was told something else starts again when its turn has ended. */
  private async apply(): Promise<void> {
    const relaunches = this.teams.all().map((agent) => {
      agent.announce();
      const { launch, pending } = agent.record;
      const [before, now] = [launch?.terms, this.terms(agent)];
      const isStale = before !== undefined && (before.tools !== now.tools || (before.isInboxOpen && !now.isInboxOpen));
      return isStale === Boolean(pending?.isNewPolicy) ? undefined : agent.changes.newPolicy(isStale);
    });
    this.teams.board.dispatch();
    // A failure shows as that agent's problem.
    await Promise.allSettled(relaunches);
  }
}
