import * as contract from '../../shared/contract/agents/commands';
import * as composer from '../../shared/contract/agents/composer-commands';
import * as view from '../../shared/contract/agents/view-commands';
import { userOf } from '../core/actor';
import type { Dispatcher } from '../core/dispatcher';
import type { Environment } from '../platform/spawn';
import type { Store } from '../store/store';
import { findFiles } from '../workspaces/files';
import { agentHandlers } from './agent-handlers';
import { mergeDraft } from './draft-merge';
import type { Hooks } from './hooks';
import { labelled } from './labels';
import type { Launcher } from './launcher';
import type { Roster } from './roster';
import { waitForStatus } from './wait';

interface Deps {
  commands: Dispatcher;
  launcher: Launcher;
  hooks: Hooks;
  roster: Roster;
  store: Store;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

export function registerAgentCommands({ commands, roster, launcher, hooks, store, env }: Deps): void {
  const onAgent = agentHandlers(commands, roster);

  commands.handle(contract.get, ({ agent }) => roster.find(agent).describe());
  commands.handle(contract.fork, async ({ agent, seq, id }) =>
    (await launcher.fork(roster.find(agent), seq, id)).describe(),
  );
  onAgent(contract.wait, async (agent, { until, timeoutSeconds }, { signal }) => {
    await waitForStatus(agent, until, timeoutSeconds, signal);
    if (!agent.record.state.turn) await hooks.runInOrder('waitForTurnStored', agent);
  });
  onAgent(contract.answer, (agent, input, actor) => {
    // The reason for a denial can become a message, and a message from another host needs a label.
    const { text, decision } = input;
    const reason = text && decision === 'deny' ? labelled({ text, from: userOf(actor) }) : text;
    return agent.answer({ ...input, text: reason });
  });
  onAgent(contract.interrupt, (agent, { drop }) => agent.interrupts.interrupt(drop));
  onAgent(contract.rename, (agent, { name }) => roster.rename(agent, name));
  onAgent(contract.markRead, (agent) => agent.report({ type: 'read' }));
  onAgent(contract.markUnread, (agent, { snoozeMinutes }) =>
    agent.report({ type: 'unread', snoozedUntil: snoozeMinutes && Date.now() + snoozeMinutes * 60_000 }),
  );
  onAgent(contract.switchView, (agent, input) => agent.changes.view(input.view, input.now, input.discardDraft));
  onAgent(contract.configure, (agent, { model, effort, mode }) => agent.changes.configure({ model, effort, mode }));
  onAgent(contract.newSession, (agent) => agent.changes.newSession());
  onAgent(contract.cancelChange, (agent) => agent.changes.cancel());

  commands.handle(composer.getOffers, ({ agent }) => roster.find(agent).composer.offers());
  commands.handle(composer.readDraft, ({ agent }) => {
    const found = roster.find(agent);
    return { draft: found.composer.draft, history: store.transcripts.history(found.record.id) };
  });
  commands.handle(composer.saveDraft, ({ agent, draft, replaces }) => {
    const found = roster.find(agent);
    found.composer.draft = mergeDraft(found.composer.draft, draft, replaces);
  });
  commands.handle(composer.keepImage, ({ agent, mediaType, base64 }) => ({
    path: store.files.keepImage(roster.find(agent).record.id, mediaType, base64),
  }));
  commands.handle(composer.findFiles, async ({ agent, query }) =>
    findFiles(roster.find(agent).record.cwd, query, await env()),
  );

  commands.handle(composer.readQueued, ({ agent, id }) => {
    const { text, edit } = roster.find(agent).outbox.read(id);
    return { text, edit };
  });
  onAgent(composer.holdQueued, (agent, { id, text, seenEdit }) => {
    agent.composer.rescueEdit(agent.outbox.read(id), seenEdit);
    agent.outbox.hold(id, text);
  });
  onAgent(composer.editQueued, (agent, { id, text, seenEdit }) => {
    agent.composer.rescueEdit(agent.outbox.read(id), seenEdit);
    agent.outbox.edit(id, text);
  });
  onAgent(composer.moveQueued, (agent, { id, to }) => agent.outbox.move(id, to));
  onAgent(composer.sendQueuedNow, (agent, { id }) => agent.interrupts.sendNow(id));
  onAgent(composer.dropQueued, (agent, { id }) => agent.outbox.drop(id));

  commands.handle(view.readPage, ({ agent, ...range }) => {
    const { record, live } = roster.find(agent);
    return { ...store.transcripts.page(record.id, range), live };
  });
  commands.handle(view.readScreen, async ({ agent, scrollback }) => ({
    text: await roster.find(agent).screenText(scrollback),
  }));
  commands.handle(view.sendKeys, async ({ agent, text }) => {
    const found = roster.find(agent);
    // Enter may start a turn.
    if (/[\r\n]/.test(text) && found.status === 'idle') await hooks.runInOrder('beforeTurn', found);
    const { link, terminal } = found.runningTerminal();
    await link.call('keys', { ...terminal, data: text });
  });
}
