import { randomUUID } from 'node:crypto';
import { startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { CommandLine } from '../../../shared/contract/history/schemas';
import { parse } from '../../../shared/contract/parse';
import { wordsOf } from '../../../shared/format/command-line';
import { generateName } from '../../agents/names';
import type { StartOptions } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Registry } from '../../providers/registry';
import type { History } from './history';
import { PAST_ROWS, writePast } from './past';
import type { Described } from './protocol';

const COMMAND_LINE = /^\s*(?:\$ +)?(?:cd [^&]+&& +)?((?:\w+=\S* +)*)(?:\S*\/)?(\w+) +((?:-|resume\b|fork\b).*)$/;

/** Null unless the line starts with a provider's command and goes on as a command line does. A session has its own folder. */
export function readCommand(registry: Registry, line: string): CommandLine | null {
  const [, variables = '', name, rest = ''] = COMMAND_LINE.exec(line.replace(/\\\r?\n/g, ' ').trimEnd()) ?? [];
  const provider = registry.all.find(({ info }) => info.id === name);
  if (!provider?.readCommand) return null;
  return { provider: provider.info.id, variables: wordsOf(variables), ...provider.readCommand(wordsOf(rest)) };
}

function requireNoWriter(history: History, session: Described): void {
  const { sessionId } = session;
  const agent = history.around.roster
    .all()
    .find(({ record }) => !record.mirror && record.sessions.some(({ id }) => id === sessionId));
  const owner = history.ownersIn(session).find((each) => each.sessionId === sessionId);
  const writer = agent
    ? `belongs to the agent ${agent.record.name}; resume that`
    : owner && `is open in another process (pid ${owner.pid}); end it there`;
  if (writer) throw new MusterError('in-use', `The session ${sessionId} ${writer}, or go on in a fork (--fork).`);
}

/** Makes an agent that goes on in an outside session, or in a fork of it. Nothing of its old permissions is kept. */
export async function adopt(history: History, wanted: CommandParams<'history.adopt'>): Promise<Supervisor> {
  const { roster, registry } = history.around;
  const { session: sessionId, fork, unarchive, id = randomUUID(), ...given } = wanted;
  const retried = roster.get(id);
  if (retried) return retried;
  const session = await history.find(sessionId);
  const { provider, cwd, file, title } = session;
  if (file?.parentId)
    throw new MusterError('unsupported', `${sessionId} is a subagent's; adopt ${file.parentId} instead.`);
  if (file?.isArchived && !unarchive)
    throw new MusterError('session-archived', `The session ${sessionId} is archived; go on with --unarchive.`);
  if (session.account && (given.account ?? session.account) !== session.account)
    throw new MusterError('invalid', `The session ${sessionId} is in the folder of the account ${session.account}.`);
  if (!fork) requireNoWriter(history, session);

  const past =
    file && (await history.indexer.call('read', { session, least: PAST_ROWS, withDetails: true, imageFolder: id }));
  const forkId = past?.facts.forkId;
  if (fork && !forkId)
    throw new MusterError('unsupported', `The session ${sessionId} has no finished turn that a fork could go on from.`);
  if (fork && given.view === 'terminal')
    throw new MusterError(
      'unsupported',
      'A fork opens in the chat view, and gets its terminal once it has had a turn.',
    );
  const account = session.account ?? given.account;
  const files = registry.find(provider).sessionFiles;
  const more: StartOptions['more'] =
    fork && forkId
      ? { forkOf: { sessionId, id: forkId } }
      : {
          sessions: [{ id: sessionId, provider, account, cwd, transcriptPath: file?.path, hasHistory: true }],
          adopted: { sessionId, offset: past?.from ?? 0 },
          memory: (file && past && files?.memoryAt(file, past.before, past.facts)) ?? {},
          mayUnarchive: unarchive || undefined,
        };
  const seeded = ({ ledger }: Supervisor): void => {
    if (past) writePast(ledger, past, false);
    ledger.note(
      fork
        ? `Forked here from the session ${sessionId}.`
        : `The session goes on in Muster${past ? ' from here' : '. It remembers what came before, which is not shown'}.`,
    );
  };

  const mirror = fork ? undefined : history.mirrors.of(sessionId);
  const start = parse(startSchema, {
    ...given,
    id,
    provider,
    cwd,
    account,
    view: fork ? 'chat' : given.view,
    name: given.name ?? generateName(title, provider, []),
  });
  await roster.prepare({ provider, cwd, settings: start });
  if (mirror) await roster.remove(mirror);
  // Asked again at the last moment, since two may adopt at once.
  const place = (basics: { cwd: string }): string => {
    if (!fork) requireNoWriter(history, session);
    return basics.cwd;
  };
  history.around.work.claim({
    id,
    provider,
    cwd,
    workspaceId: (await history.around.workspaces.admit(cwd)).workspace.id,
    settings: start,
  });
  return roster.start(start, { more, seeded, place, isNameLoose: !given.name });
}
