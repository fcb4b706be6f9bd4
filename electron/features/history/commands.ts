import { send, stop } from '../../../shared/contract/agents/commands';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/history/commands';
import { MAX_DETAIL_CHARS } from '../../../shared/contract/limits';
import { clipped } from '../../../shared/util/text';
import type { Roster } from '../../agents/roster';
import { agentNamedIn, isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { Registry } from '../../providers/registry';
import { adopt, readCommand } from './adoption';
import { exportTranscript } from './export';
import type { History } from './history';
import { sendToMirror, stopMirror } from './mirror-actions';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  registry: Registry;
  history: History;
}

export function registerHistoryCommands({ commands, roster, registry, history }: Deps): void {
  commands.handle(contract.list, (input) => history.list(input));
  commands.handle(contract.listFolders, async () => history.indexer.call('folders', { roots: await history.roots() }));
  commands.handle(contract.get, ({ session }) => history.get(session));
  commands.handle(contract.search, (input) => history.search(input));
  commands.handle(contract.read, async ({ source, ...range }) => {
    const { details: _, ...stretch } = await history.read(source, range);
    return stretch;
  });
  commands.handle(contract.readDetail, async ({ session, seq }) => ({
    text: clipped(await history.detail(session, seq), MAX_DETAIL_CHARS),
  }));
  commands.handle(contract.exportTranscript, async (input) => ({
    path: input.path,
    rows: await exportTranscript(history, input),
  }));
  commands.handle(contract.mirror, async ({ session }) => (await history.mirrors.open(session)).describe());
  commands.handle(contract.adopt, async (input) => (await adopt(history, input)).describe());
  commands.handle(contract.readCommandLine, ({ line }) => readCommand(registry, line));

  // A mirror's session belongs to another process. It takes only commands that say so, and two of those work differently.
  commands.intercept((call, next) => {
    const name = agentNamedIn(call);
    const agent = name === undefined ? undefined : roster.named(name);
    if (!agent?.record.mirror) return next();
    if (!call.command.access.mirror)
      throw new MusterError(
        'unsupported',
        `${agent.record.name} mirrors a session outside Muster; do that in its terminal, or adopt the session.`,
      );
    if (isCallOf(call, send)) return sendToMirror(history, agent, call.input);
    if (isCallOf(call, stop)) return stopMirror(history, agent, call.input.confirmed).then(() => agent.describe());
    return next();
  });
}
