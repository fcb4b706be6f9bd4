// Sessions and search hits as clients see them.
import type { Hit, OutsideSession } from '../../../shared/contract/history/schemas';
import type { Agents } from '../../agents/agents';
import { isInside } from '../../platform/real-paths';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Worktrees } from '../worktrees/worktrees';
import type { SearchResult, SessionInfo } from './protocol';
import { mirrorOf } from './session-holders';
import type { SessionRoots } from './session-roots';

interface DescriberDeps {
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
  sessionRoots: SessionRoots;
}

/** Returns the function that describes a session of these roots. Their open sessions are looked up only once. */
export function sessionDescriber(
  { agents, workspaces, worktrees, sessionRoots }: DescriberDeps,
  roots: Pick<SessionInfo, 'provider' | 'root'>[],
): (session: SessionInfo) => OutsideSession {
  const live = new Set(roots.flatMap((root) => sessionRoots.ownersIn(root)).map(({ sessionId }) => sessionId));
  const innermostFirst = workspaces.list().sort((a, b) => b.path.length - a.path.length);
  return ({ file, root: _, ...session }) => ({
    ...session,
    live: live.has(session.sessionId),
    isArchived: file?.isArchived ?? false,
    isReadable: file !== undefined,
    parentId: file?.parentId,
    workspaceId:
      worktrees.containing(session.cwd)?.workspaceId ??
      innermostFirst.find(({ path }) => isInside(path, session.cwd || '/'))?.id,
    mirror: mirrorOf(agents, session.sessionId)?.record.name,
  });
}

/** Returns nothing for an agent that has been erased since it was indexed. */
export function describeHit(agents: Agents, { seq, at, snippet, ...source }: SearchResult): Hit | undefined {
  if ('session' in source) {
    const { sessionId, provider, cwd, title } = source.session;
    return { sessionId, seq, snippet, provider, cwd, title, at };
  }
  const onRoster = agents.get(source.agentId);
  const record = (onRoster ?? agents.archived.get(source.agentId))?.record;
  if (!record) return undefined;
  const { id, name, cwd, provider, sessions } = record;
  const session = sessions.findLast(({ afterSeq = 0 }) => afterSeq < seq) ?? sessions[0];
  return {
    agent: name,
    agentId: id,
    isArchived: onRoster ? undefined : true,
    sessionId: session?.id ?? '',
    seq,
    snippet,
    provider: session?.provider ?? provider,
    cwd,
    title: name,
    at,
  };
}
