import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { SessionOwner } from '../../providers/session-files';
import type { KeptFiles } from '../../store/kept-files';
import type { SessionRoots } from '../history/session-roots';
import { Follower } from './follower';
import type { MirrorSlice, MirrorState } from './state';

interface FollowersDeps {
  agents: Agents;
  slice: MirrorSlice;
  sessionRoots: SessionRoots;
  keptFiles: KeptFiles;
}

/** One follower for each mirror on the roster. */
export class Followers {
  private readonly deps: FollowersDeps;
  private readonly byAgent = new Map<AgentHandle, Follower>();

  constructor(deps: FollowersDeps) {
    this.deps = deps;
  }

  /** Each `state` is a snapshot. */
  get mirrors(): { agent: AgentHandle; state: MirrorState }[] {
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
    const { slice, sessionRoots, keptFiles } = this.deps;
    const ownersByRoot = new Map<string, SessionOwner[]>();
    for (const { agent, state } of this.mirrors) {
      const { provider } = agent.record;
      const { root, file } = state;
      const follower =
        this.byAgent.get(agent) ??
        new Follower(agent, file, { slice, files: sessionRoots.filesOf(provider), keptFiles });
      this.byAgent.set(agent, follower);
      const owners = ownersByRoot.get(root) ?? sessionRoots.ownersIn({ provider, root });
      ownersByRoot.set(root, owners);
      follower.follow(owners.find(({ sessionId }) => sessionId === file.id));
    }
  }

  remove(agent: AgentHandle): void {
    this.byAgent.get(agent)?.dispose();
    this.byAgent.delete(agent);
  }

  dispose(): void {
    for (const follower of this.byAgent.values()) follower.dispose();
  }
}
