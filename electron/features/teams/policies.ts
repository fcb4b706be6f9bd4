import { isUser } from '../../../shared/contract/address';
import { start as startAgent } from '../../../shared/contract/agents/commands';
import type { Request } from '../../../shared/contract/agents/turns';
import type { ToolGroup } from '../../../shared/contract/teams/constants';
import { narrowerPolicy, readPolicy } from '../../../shared/contract/teams/policy';
import type { Policy } from '../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { LaunchPolicy } from '../../agents/record';
import { type ApprovalRequest, NeedsApproval } from '../../core/approval';
import type { Workspaces } from '../../workspaces/workspaces';
import { type AgentActor, forbidden } from './actor';
import type { Confinement } from './confinement';
import { isTeammate } from './member';
import type { Members } from './members';
import type { MeshLink } from './remote-teams';

const CLOSED_TO = { messaging: 'messages outside its family', starting: 'starting agents' };

const closedError = (self: AgentHandle, kind: keyof Policy): Error =>
  forbidden(self, `its policy is closed to ${CLOSED_TO[kind]}`);

/** Starts the subject of a request to write to an agent outside the sandbox. */
const OUTSIDE_SANDBOX = 'outside ';

interface Recipient {
  /** Its id, or its address on another host. */
  subject: string;
  name: string;
  /** It waits for the sender's reply. */
  isWaiting: boolean;
  /** It is not of the sender's family. */
  isStranger: boolean;
  /** The sender is sandboxed, and the recipient is less confined. */
  isOutsideSandbox: boolean;
}

interface PoliciesDeps {
  confinement: Confinement;
  members: Members;
  workspaces: Workspaces;
  meshLink: MeshLink;
}

/** What the user lets each agent do with others. Nothing is cached, so a change applies to the next call. */
export class Policies {
  private readonly deps: PoliciesDeps;

  constructor(deps: PoliciesDeps) {
    this.deps = deps;
  }

  /** What the user has set for this agent alone. */
  own(agent: AgentHandle): Partial<Policy> {
    return readPolicy(this.deps.members.get(agent).policy);
  }

  /** Its own policy overrides its workspace's, and is never wider than its parent's. */
  of(agent: AgentHandle): Policy {
    const { members, workspaces } = this.deps;
    if (members.hasUnreadableParent(agent)) return { messaging: 'closed', starting: 'closed' };
    const policy = { ...workspaces.get(agent.record.workspaceId).policy, ...this.own(agent) };
    const parent = members.parentOf(agent);
    return parent ? narrowerPolicy(policy, this.of(parent)) : policy;
  }

  /** Returns if the agent may. Otherwise throws a refusal, or `NeedsApproval`. */
  require(actor: AgentActor, kind: keyof Policy, request: ApprovalRequest): void {
    const level = this.of(actor.self)[kind];
    if (level === 'closed') throw closedError(actor.self, kind);
    if (level !== 'open') this.requireApproval(actor, request);
  }

  /**
   * Writing to an agent that waits for a reply needs no approval. Any other message out of a sandbox does, in a family
   * and under an open policy too, since its recipient could do what the sandbox refuses.
   */
  requireMayMessage(actor: AgentActor, to: Recipient, text: string): void {
    const request = { subject: `message ${to.subject}`, title: `Wants to send a message to ${to.name}`, summary: text };
    if (to.isStranger && this.isClosed(actor.self)) throw closedError(actor.self, 'messaging');
    if (to.isWaiting) return;
    if (to.isOutsideSandbox) {
      const title = `${request.title}, outside its sandbox`;
      this.requireApproval(actor, { subject: OUTSIDE_SANDBOX + to.subject, title, summary: text });
    } else if (to.isStranger) this.require(actor, 'messaging', request);
  }

  /** A transcript or a diff shows files. A sandboxed agent gets only those of relatives that are as confined as it is. */
  mayReadWork(self: AgentHandle, other: AgentHandle): boolean {
    const { members, confinement } = this.deps;
    const reach = confinement.reachOf(self);
    return !reach || self === other || (members.areRelated(self, other) && confinement.isWithin(other, reach));
  }

  isClosed(agent: AgentHandle): boolean {
    return this.of(agent).messaging === 'closed';
  }

  /** A closed policy on either side blocks reading too, since reading would be a way around it. */
  maySee(self: AgentHandle, other: AgentHandle): boolean {
    if (this.deps.members.areRelated(self, other)) return true;
    return !this.isClosed(self) && !(isTeammate(other) && this.isClosed(other));
  }

  /** Whether the agent gets what `from`, a user or an agent on that peer, sends. */
  acceptsFromPeer(agent: AgentHandle, peer: string, from: string): boolean {
    return this.deps.meshLink.current?.maySend(peer, agent) === true && (isUser(from) || !this.isClosed(agent));
  }

  /** Whether allowing this request lets the agent start another. */
  startsAgent(agent: AgentHandle, request: Request): boolean {
    return this.callOf(agent, request)?.name === startAgent.name;
  }

  /** Whether allowing this request lets the agent write to one outside its sandbox. */
  leavesSandbox(agent: AgentHandle, request: Request): boolean {
    return this.callOf(agent, request)?.subject.startsWith(OUTSIDE_SANDBOX) === true;
  }

  toolsOf(agent: AgentHandle): ToolGroup[] {
    const { members } = this.deps;
    const { role, channels, publish } = members.get(agent);
    const { messaging, starting } = this.of(agent);
    const start = starting !== 'closed';
    const message = messaging !== 'closed' || start || members.familyOf(agent).length > 1;
    const has: Record<ToolGroup, boolean> = {
      always: true,
      start,
      children: start || members.childrenOf(agent).length > 0,
      message,
      post: message && publish.length > 0,
      channels: channels.length > 0,
      role: role !== undefined,
    };
    return (Object.keys(has) as ToolGroup[]).filter((group) => has[group]);
  }

  launchPolicyOf(agent: AgentHandle): LaunchPolicy {
    const isInboxOpen = agent.provider.hasOwnInbox === true && this.of(agent).messaging === 'open';
    return { tools: this.toolsOf(agent).join(), isInboxOpen };
  }

  /** For a parent that is being removed. Its children keep the restrictions that its own policy put on them. */
  passToChildren(parent: AgentHandle): void {
    const { members } = this.deps;
    const kinds = Object.keys(this.own(parent)) as (keyof Policy)[];
    for (const child of members.childrenOf(parent)) {
      const inEffect = this.of(child);
      const inherited = Object.fromEntries(kinds.map((kind) => [kind, inEffect[kind]]));
      child.commit(() => members.change(child, { policy: { ...this.own(child), ...inherited } }));
    }
  }

  private requireApproval({ self, approval }: AgentActor, request: ApprovalRequest): void {
    if (!approval && !this.deps.members.get(self).allowedSubjects.includes(request.subject))
      throw new NeedsApproval(request);
  }

  private callOf(agent: AgentHandle, { id }: Request): { name: string; subject: string } | undefined {
    const { action } = this.deps.members.get(agent).requests.find(({ request }) => request.id === id) ?? {};
    return action?.type === 'call' ? action : undefined;
  }
}
