import { existsSync } from 'node:fs';
import { remove as removeAgent } from '../../../shared/contract/agents/commands';
import { deleteArchive } from '../../../shared/contract/archives/commands';
import * as contract from '../../../shared/contract/history/commands';
import type { Filters } from '../../../shared/contract/history/inputs';
import { MAX_DETAIL_CHARS } from '../../../shared/contract/limits';
import { clipped } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import { isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Accounts } from '../accounts/accounts';
import type { AccountEnvironments } from '../accounts/environments';
import type { Worktrees } from '../worktrees/worktrees';
import { Adopter } from './adopter';
import { readCommandLine } from './command-line';
import { describeHit, sessionDescriber } from './describe';
import { exportTranscript } from './export';
import { IndexerClient } from './indexer-client';
import { ListedSessions } from './listed-sessions';
import { OutsideSessions } from './outside-sessions';
import { indexPath, type SearchScope } from './protocol';
import { resolveScope } from './scope';
import { SessionRoots } from './session-roots';
import { TranscriptReader } from './transcript-reader';

interface Deps {
  home: string;
  entriesDir: string;
  store: Store;
  agents: Agents;
  launcher: Launcher;
  providers: Registry;
  installed: InstalledClis;
  workspaces: Workspaces;
  worktrees: Worktrees;
  accounts: Accounts;
  accountEnvironments: AccountEnvironments;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
}

export function registerHistory(deps: Deps): { outsideSessions: OutsideSessions; sessionRoots: SessionRoots } {
  const { home, entriesDir, store, agents, launcher, providers, installed, workspaces, worktrees } = deps;
  const { accounts, accountEnvironments, commands, events, lifetime } = deps;

  const indexer = new IndexerClient({ home, entriesDir }, (indexing) => events.publish({ type: 'indexing', indexing }));
  // Clients ask for the list again when indexing has finished.
  const onRefreshed = (): void => events.publish({ type: 'indexing', indexing: { doneBytes: 0, totalBytes: 0 } });
  const listed = new ListedSessions({ providers, installed, workspaces, onRefreshed });
  const sessionRoots = new SessionRoots({ accounts, accountEnvironments, providers });
  const outsideSessions = new OutsideSessions({ indexer, listed, sessionRoots, agents, store });
  const reader = new TranscriptReader({ agents, store, indexer, outsideSessions });
  const adopter = new Adopter({ agents, launcher, indexer, sessionRoots });

  // An adopted session was the user's own, so it goes back to the history.
  agents.addHooks({ keepsSession: (agentId, sessionId) => adopter.hasAdopted(agentId, sessionId) });
  pruneErasedAgents(deps, indexer);
  lifetime.onClose(() => indexer.close());

  const scopeOf = (filters: Filters): Promise<SearchScope> =>
    resolveScope({ providers, workspaces, worktrees, sessionRoots }, filters);
  const describerDeps = { agents, workspaces, worktrees, sessionRoots };

  commands.handle(contract.list, async ({ limit, ...filters }) => {
    const scope = await scopeOf(filters);
    return (await outsideSessions.list(scope)).slice(0, limit).map(sessionDescriber(describerDeps, scope.roots));
  });
  commands.handle(contract.listFolders, async () => indexer.call('folders', { roots: await sessionRoots.all() }));
  commands.handle(contract.get, async ({ session: id }) => {
    const session = await outsideSessions.find(id);
    return sessionDescriber(describerDeps, [session])(session);
  });
  commands.handle(contract.search, async ({ text, limit, ...filters }) => {
    const results = await indexer.call('search', { ...(await scopeOf(filters)), text, limit });
    return results.flatMap((result) => describeHit(agents, result) ?? []);
  });
  commands.handle(contract.read, async ({ source, ...range }) => {
    const { details: _, ...page } = await reader.read(source, range);
    return page;
  });
  commands.handle(contract.readDetail, async ({ session, seq }) => ({
    text: clipped(await reader.detail(session, seq), MAX_DETAIL_CHARS),
  }));
  commands.handle(contract.exportTranscript, async (input) => ({
    path: input.path,
    rows: await exportTranscript({ agents, outsideSessions, reader }, input),
  }));
  commands.handle(contract.adopt, async ({ session, ...wanted }) => {
    const retried = agents.get(wanted.id);
    return (retried ?? (await adopter.adopt(await outsideSessions.find(session), wanted))).describe();
  });
  commands.handle(contract.readCommandLine, ({ line }) => readCommandLine(providers, line));

  return { outsideSessions, sessionRoots };
}

/** A command that erases an agent returns only once the agent's text has left the search index. */
function pruneErasedAgents({ home, commands, events }: Deps, indexer: IndexerClient): void {
  let pruning: Promise<void> | undefined;
  events.on(['agent-removed'], ({ isErased }) => {
    // If this fails, the next search prunes the index.
    if (isErased && existsSync(indexPath(home))) pruning = indexer.call('prune', {}).catch(() => {});
  });
  commands.intercept((call, next) =>
    isCallOf(call, removeAgent) || isCallOf(call, deleteArchive) ? Promise.try(next).finally(() => pruning) : next(),
  );
}
