import { randomUUID } from 'node:crypto';
import { type Start, startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { generateName } from '../../agents/names';
import type { Slice } from '../../agents/slices';
import { ADOPTED_SLICE, type Adopted, adoptedSchema } from './adopted';
import { IMPORTED_ROWS, importRows } from './import-rows';
import type { IndexerClient } from './indexer-client';
import type { SessionInfo } from './protocol';
import { holdersOf, mirrorOf } from './session-holders';
import type { RowRange } from './session-reader';
import type { SessionRoots } from './session-roots';

/** `id` is the new agent's. */
type Adoption = Omit<CommandParams<'history.adopt'>, 'session' | 'id'> & { id: string };

interface AdopterDeps {
  agents: Agents;
  launcher: Launcher;
  indexer: IndexerClient;
  sessionRoots: SessionRoots;
}

function requireAdoptable({ sessionId, file, account }: SessionInfo, wanted: Adoption): void {
  if (file?.parentId)
    throw new MusterError('unsupported', `${sessionId} is a subagent's session; adopt ${file.parentId} instead.`);
  if (file?.isArchived && !wanted.unarchive)
    throw new MusterError('session-archived', `The session ${sessionId} is archived; use --unarchive to continue it.`);
  if (account && (wanted.account ?? account) !== account)
    throw new MusterError('invalid', `The session ${sessionId} is in the folder of the account ${account}.`);
}

function startOf({ provider, cwd, title, account }: SessionInfo, wanted: Adoption): Start {
  const { fork, unarchive: _, ...given } = wanted;
  return parse(startSchema, {
    ...given,
    provider,
    cwd,
    account: account ?? given.account,
    view: fork ? 'chat' : given.view,
    name: given.name ?? generateName(title, provider, []),
  });
}

/** Starts an agent in an outside session, or in a fork of it. None of the session's earlier permissions are kept. */
export class Adopter {
  private readonly deps: AdopterDeps;
  private readonly adopted: Slice<Adopted>;

  constructor(deps: AdopterDeps) {
    this.deps = deps;
    this.adopted = deps.agents.slice(ADOPTED_SLICE, adoptedSchema, { onErase: 'keep' });
  }

  /** Also for an archived agent. */
  hasAdopted(agentId: string, sessionId: string): boolean {
    return this.adopted.readStored(agentId)?.sessionId === sessionId;
  }

  adopt(session: SessionInfo, wanted: Omit<CommandParams<'history.adopt'>, 'session'>): Promise<AgentHandle> {
    const adoption = { ...wanted, id: wanted.id ?? randomUUID() };
    requireAdoptable(session, adoption);
    return wanted.fork ? this.fork(session, adoption) : this.takeOver(session, adoption);
  }

  private async takeOver(session: SessionInfo, wanted: Adoption): Promise<AgentHandle> {
    const { agents, launcher, sessionRoots } = this.deps;
    const { sessionId, provider, cwd, file } = session;
    this.requireNoWriter(session, wanted.id);
    const earlier = await this.readLastRows(session, wanted.id);
    const start = startOf(session, wanted);
    // The mirror is removed only for an agent that can be launched.
    await launcher.check({ provider, cwd, settings: start });
    const mirror = mirrorOf(agents, sessionId);
    if (mirror) await agents.remove(mirror);
    return launcher.start(start, {
      isNameLoose: !wanted.name,
      session: {
        sessions: [
          { id: sessionId, provider, account: start.account, cwd, transcriptPath: file?.path, hasHistory: true },
        ],
        nextSession: wanted.unarchive ? { mayUnarchive: true } : undefined,
        memory: file && earlier && { ...sessionRoots.filesOf(provider).memoryAt(file, earlier.before, earlier.facts) },
      },
      initialize: (agent) => {
        // Checked again, since another adoption may have finished meanwhile.
        this.requireNoWriter(session, wanted.id);
        this.adopted.set(agent, { sessionId, offset: earlier?.from ?? 0 });
        if (earlier) importRows(agent, earlier, { isLive: false });
        agent.note(
          `The session continues in Muster${earlier ? ' from here' : '. The agent remembers the earlier turns, which are not shown'}.`,
        );
      },
    });
  }

  private async fork(session: SessionInfo, wanted: Adoption): Promise<AgentHandle> {
    const { sessionId } = session;
    const earlier = await this.readLastRows(session, wanted.id);
    const forkId = earlier?.facts.forkId;
    if (!forkId) throw new MusterError('unsupported', `The session ${sessionId} has no finished turn to fork from.`);
    if (wanted.view === 'terminal')
      throw new MusterError(
        'unsupported',
        'A fork opens in the chat view, and gets its terminal once it has had a turn.',
      );
    return this.deps.launcher.start(startOf(session, wanted), {
      isNameLoose: !wanted.name,
      session: { nextSession: { forkOf: { sessionId, id: forkId } } },
      initialize(agent) {
        importRows(agent, earlier, { isLive: false });
        agent.note(`Forked here from the session ${sessionId}.`);
      },
    });
  }

  /** Returns nothing for a session that its provider only lists. */
  private async readLastRows(session: SessionInfo, agentId: string): Promise<RowRange | undefined> {
    if (!session.file) return undefined;
    return this.deps.indexer.call('read', { session, minRows: IMPORTED_ROWS, withDetails: true, imageFolder: agentId });
  }

  /** A session has one writer. `adopterId` is the agent that is to be that writer. */
  private requireNoWriter(session: SessionInfo, adopterId: string): void {
    const { agents, sessionRoots } = this.deps;
    const { sessionId } = session;
    const agent = holdersOf(agents, sessionId).find(
      ({ record }) => record.kind !== 'mirror' && record.id !== adopterId,
    );
    const owner = sessionRoots.ownersIn(session).find((each) => each.sessionId === sessionId);
    const writer = agent
      ? `belongs to the agent ${agent.record.name}; resume that`
      : owner && `is open in another process (pid ${owner.pid}); end it there`;
    if (writer) throw new MusterError('in-use', `The session ${sessionId} ${writer}, or continue in a fork (--fork).`);
  }
}
