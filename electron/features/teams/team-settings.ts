import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import type { Workspaces } from '../../workspaces/workspaces';
import type { UnreadPosts } from './channels/unread-posts';
import { isTeammate } from './member';
import type { Members } from './members';
import type { Policies } from './policies';
import type { TaskDispatcher } from './tasks/task-dispatcher';

/** Undefined leaves a value as it is, and null removes it. */
function patched<Values extends object>(values: Values, changes: object = {}): Values {
  const all = [...Object.entries(values), ...Object.entries(changes).filter(([, value]) => value !== undefined)];
  return Object.fromEntries([...new Map(all)].filter(([, value]) => value !== null)) as Values;
}

interface TeamSettingsDeps {
  members: Members;
  policies: Policies;
  workspaces: Workspaces;
  unreadPosts: UnreadPosts;
  taskDispatcher: TaskDispatcher;
}

/** Changes roles, channels, limits and policies. */
export class TeamSettings {
  private readonly deps: TeamSettingsDeps;

  constructor(deps: TeamSettingsDeps) {
    this.deps = deps;
  }

  async setWorkspacePolicy({ workspaceId, ...levels }: CommandParams<'workspace.policy'>): Promise<void> {
    const { workspaces } = this.deps;
    workspaces.change(workspaceId, { policy: JSON.stringify(patched(workspaces.get(workspaceId).policy, levels)) });
    await this.applyToAll();
  }

  async change(agent: AgentHandle, wanted: Omit<CommandParams<'agent.arrange'>, 'agent'>): Promise<void> {
    const { members, policies, unreadPosts } = this.deps;
    if (!isTeammate(agent))
      throw new MusterError('unsupported', `${agent.record.name} is a shell, so it cannot be in a team.`);
    const member = members.get(agent);
    const { role = member.role, channels = member.channels, limits, familyLimits, messaging, starting } = wanted;
    const postsWhereItReads = member.publish.join() === member.channels.join();
    agent.commit(() => {
      members.change(agent, {
        role: role ?? undefined,
        allWorkspaces: (wanted.allWorkspaces ?? member.allWorkspaces) || undefined,
        channels,
        publish: wanted.publish ?? (postsWhereItReads ? channels : member.publish),
        cursors: unreadPosts.cursorsFor(agent, channels),
        limits: patched(member.limits, limits),
        policy: patched(policies.own(agent), { messaging, starting }),
      });
      for (const relative of familyLimits ? members.familyOf(agent) : [])
        members.change(relative, { familyLimits: patched(members.get(relative).familyLimits, familyLimits) });
    });
    await this.applyToAll();
  }

  detach(agent: AgentHandle): void {
    const { members } = this.deps;
    if (!members.parentOf(agent)) throw new MusterError('invalid', `${agent.record.name} has no parent.`);
    members.change(agent, { isDetached: true });
  }

  /** Calls follow a policy at once. An agent that was launched with other tools or an open inbox restarts after its turn. */
  private async applyToAll(): Promise<void> {
    const { members, policies, taskDispatcher } = this.deps;
    const relaunches = members.all().map((agent) => {
      agent.announce();
      const { launch, pending } = agent.record;
      const [before, now] = [launch?.policy, policies.launchPolicyOf(agent)];
      const isStale = before !== undefined && (before.tools !== now.tools || (before.isInboxOpen && !now.isInboxOpen));
      return isStale === Boolean(pending?.isNewPolicy) ? undefined : agent.relaunchFor('isNewPolicy', isStale);
    });
    taskDispatcher.dispatch();
    // A failure shows as that agent's problem.
    await Promise.allSettled(relaunches);
  }
}
