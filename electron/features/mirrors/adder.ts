import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { parentChain, variableOf } from '../../platform/processes';
import type { Registry } from '../../providers/registry';
import type { SessionOwner } from '../../providers/session-files';
import type { Workspaces } from '../../workspaces/workspaces';
import type { SessionRoot } from '../history/protocol';
import { holdersOf } from '../history/session-holders';
import { readHead } from '../history/session-reader';
import type { MirrorSlice } from './state';

interface AdderDeps {
  agents: Agents;
  launcher: Launcher;
  providers: Registry;
  workspaces: Workspaces;
  slice: MirrorSlice;
}

/** Decides whether a running session gets a mirror, and under which agent. */
export class MirrorAdder {
  private readonly deps: AdderDeps;

  constructor(deps: AdderDeps) {
    this.deps = deps;
  }

  /** Returns `not-yet` while the session has no file or no prompt, and `never` for one that is not to be mirrored. */
  async add(
    { provider, root, account }: SessionRoot,
    { sessionId, pid }: SessionOwner,
    cancelled: AbortSignal,
  ): Promise<AgentHandle | 'not-yet' | 'never'> {
    const { agents, launcher, providers, workspaces, slice } = this.deps;
    const ancestry = parentChain(pid);
    const [process] = ancestry;
    // A CLI gives the commands that it runs its own session's id.
    const inheritedIds = providers.all.flatMap(
      ({ sessionFiles }) => (process && sessionFiles && variableOf(process, sessionFiles.sessionVariable)) || [],
    );
    const ancestor = agents
      .all()
      .find(({ processes }) => processes?.roots.some((own) => ancestry.some((each) => each.pid === own.pid)));
    // This is an agent's own process, in a session that it has not reported yet.
    if (inheritedIds.length === 0 && ancestor?.record.provider === provider) return 'never';

    const files = providers.find(provider).sessionFiles;
    const file = files?.find(root, sessionId);
    const head = files && file && (await Promise.try(() => readHead({ files, file })).catch(() => undefined));
    if (head?.parentId) return 'never';
    if (!file || !head?.firstPrompt) return 'not-yet';
    const trusted = await workspaces.admit(head.cwd).catch(() => undefined);
    if (!trusted || cancelled.aborted || holdersOf(agents, sessionId).length > 0) return 'never';

    const { cwd, workspace } = trusted;
    const parent = agents
      .all()
      .find(({ record }) => record.kind !== 'mirror' && record.sessions.some(({ id }) => inheritedIds.includes(id)));
    const tabId = ancestor?.record.kind === 'shell' ? ancestor.record.id : undefined;
    const mirror = {
      provider,
      account,
      cwd,
      workspaceId: workspace.id,
      parentId: parent?.record.id,
      title: head.firstPrompt,
      sessions: [{ id: sessionId, provider, account, cwd, hasHistory: true }],
    };
    return launcher.addMirror(mirror, (agent) => slice.set(agent, { root, file, offset: 0, sent: [], tabId }));
  }
}
