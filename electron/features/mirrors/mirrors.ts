import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { type ProcessIdentity, processIdentitySchema } from '../../platform/process-identity';
import { isAlive } from '../../platform/processes';
import type { SessionOwner } from '../../providers/session-files';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import { holdersOf } from '../history/session-holders';
import type { SessionRoots } from '../history/session-roots';
import { Follower } from './follower';
import type { MirrorSlice, MirrorState } from './state';

const MAX_ENDED_MIRRORS = 10;

interface MirrorsDeps {
  agents: Agents;
  slice: MirrorSlice;
  sessionRoots: SessionRoots;
  store: Store;
}

/** The mirrors on the roster, each with its follower, and those that the user has closed. */
export class Mirrors {
  private readonly deps: MirrorsDeps;
  private readonly byAgent = new Map<AgentHandle, Follower>();
  /** By session id, the process whose mirror the user has closed. */
  private readonly closed: Values<ProcessIdentity>;

  constructor(deps: MirrorsDeps) {
    this.deps = deps;
    this.closed = deps.store.table({
      table: 'closed_mirrors',
      schema: processIdentitySchema,
      subject: 'the closed mirror',
    });
  }

  /** Each `state` is a snapshot. */
  all(): { agent: AgentHandle; state: MirrorState }[] {
    return this.deps.agents.all().flatMap((agent) => {
      const state = this.deps.slice.get(agent);
      return state ? { agent, state } : [];
    });
  }

  /** What the last host stored is no evidence of the present until the mirror has been followed once. */
  isStatusUnknown(agent: AgentHandle): boolean {
    const state = this.deps.slice.get(agent);
    return Boolean(state?.owner && (state.stale || state.mayWait || !this.byAgent.has(agent)));
  }

  /** Brings every mirror up to date. */
  followAll(): void {
    const { slice, sessionRoots, store } = this.deps;
    const ownersByRoot = new Map<string, SessionOwner[]>();
    for (const { agent, state } of this.all()) {
      const { provider } = agent.record;
      const { root, file } = state;
      const follower =
        this.byAgent.get(agent) ??
        new Follower(agent, file, { slice, files: sessionRoots.filesOf(provider), keptFiles: store.files });
      this.byAgent.set(agent, follower);
      const owners = ownersByRoot.get(root) ?? sessionRoots.ownersIn({ provider, root });
      ownersByRoot.set(root, owners);
      follower.follow(owners.find(({ sessionId }) => sessionId === file.id));
    }
  }

  /** Returns the test for a running session that could get a mirror: nobody has it, and its mirror was not closed. */
  candidateTest(): (owner: SessionOwner) => boolean {
    const closed = new Map(this.closed.entries());
    for (const [id, process] of closed) if (!isAlive(process)) this.closed.delete(id);
    return ({ sessionId, pid }) =>
      closed.get(sessionId)?.pid !== pid && holdersOf(this.deps.agents, sessionId).length === 0;
  }

  /** Lets the session have a mirror again, if the user has closed it. */
  allowAgain(sessionId: string): void {
    this.closed.delete(sessionId);
  }

  /** For a new mirror whose process ended before it could be followed. */
  async removeIfNeverFollowed(agent: AgentHandle): Promise<void> {
    if (agent.status === 'starting') await this.deps.agents.remove(agent);
  }

  async removeOldEnded(): Promise<void> {
    const ended = this.all()
      .flatMap(({ agent }) => (agent.status === 'exited' ? agent : []))
      .sort((a, b) => b.record.state.since - a.record.state.since);
    for (const agent of ended.slice(MAX_ENDED_MIRRORS)) await this.deps.agents.remove(agent);
  }

  /** The session of a mirror that is removed gets no other while its process runs. */
  onRemoving(agent: AgentHandle): void {
    const state = this.deps.slice.get(agent);
    if (state?.owner) this.closed.set(state.file.id, { pid: state.owner.pid, startTime: state.owner.startTime });
  }

  onRemoved(agent: AgentHandle): void {
    this.byAgent.get(agent)?.dispose();
    this.byAgent.delete(agent);
  }

  dispose(): void {
    for (const follower of this.byAgent.values()) follower.dispose();
  }
}
