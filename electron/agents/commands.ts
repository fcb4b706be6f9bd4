import * as contract from '../../shared/contract/agents/commands';
import * as composer from '../../shared/contract/agents/composer-commands';
import * as view from '../../shared/contract/agents/view-commands';
import { userOf } from '../core/actor';
import type { Dispatcher } from '../core/dispatcher';
import type { Doctor } from '../core/doctor';
import type { Environment } from '../platform/spawn';
import type { Store } from '../store/store';
import { findFiles } from '../workspaces/files';
import { agentHandlers } from './agent-handlers';
import { labelled } from './labels';
import type { Roster } from './roster';
import type { Sleeper } from './sleeper';

interface Deps {
  commands: Dispatcher;
  doctor: Doctor;
  roster: Roster;
  sleeper: Sleeper;
  store: Store;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

export function registerAgentCommands({ commands, doctor, roster, sleeper, store, env }: Deps): void {
  const onAgent = agentHandlers(commands, roster);
  doctor.add(() => roster.list().map(({ name, problem }) => problem && `${name}: ${problem.message}`));

  commands.handle(contract.get, ({ agent }) => roster.find(agent).describe());
  commands.handle(contract.fork, async ({ agent, seq, id }) =>
    (await roster.fork(roster.find(agent), seq, id)).describe(),
  );
  commands.handle(contract.watch, ({ agentIds }) => sleeper.watch(agentIds));
  onAgent(contract.wait, (agent, { until, timeoutSeconds }, { signal }) =>
    roster.wait(agent, until, timeoutSeconds, signal),
  );
  onAgent(contract.answer, (agent, input, actor) => {
    // The reason for a denial can become a message, and a message from another host needs a label.
    const { text, decision } = input;
    const reason = text && decision === 'deny' ? labelled({ text, from: userOf(actor) }) : text;
    return agent.answers.give({ ...input, text: reason });
  });
  onAgent(contract.interrupt, (agent, { drop }) => agent.interrupts.interrupt(drop));
  onAgent(contract.rename, (agent, { name }) => roster.rename(agent, name));
  onAgent(contract.markRead, (agent) => agent.ledger.apply({ type: 'read' }));
  onAgent(contract.markUnread, (agent, { snoozeMinutes }) =>
    agent.ledger.apply({ type: 'unread', snoozedUntil: snoozeMinutes && Date.now() + snoozeMinutes * 60_000 }),
  );
  onAgent(contract.mute, (agent, { isMuted }) => agent.ledger.commit((record) => Object.assign(record, { isMuted })));
  onAgent(contract.switchView, (agent, input) => agent.changes.view(input.view, input.now, input.discardDraft));
  onAgent(contract.configure, (agent, { model, effort, mode }) => agent.changes.configure({ model, effort, mode }));
  onAgent(contract.newSession, (agent) => agent.changes.newSession());
  onAgent(contract.cancelChange, (agent) => agent.changes.cancel());

  commands.handle(contract.listGrants, () => store.grants.list());
  commands.handle(contract.revokeGrant, (grant) => {
    store.grants.revoke(grant);
    return store.grants.list();
  });

  commands.handle(composer.getOffers, ({ agent }) => roster.find(agent).composer.offers());
  commands.handle(composer.readDraft, ({ agent }) => {
    const found = roster.find(agent);
    return { draft: found.composer.draft, history: store.transcripts.history(found.record.id) };
  });
  commands.handle(composer.saveDraft, ({ agent, draft }) => {
    roster.find(agent).composer.draft = draft;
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
  onAgent(composer.holdQueued, (agent, { id, text }) => agent.outbox.hold(id, text));
  onAgent(composer.editQueued, (agent, { id, text }) => agent.outbox.edit(id, text));
  onAgent(composer.moveQueued, (agent, { id, to }) => agent.outbox.move(id, to));
  onAgent(composer.sendQueuedNow, (agent, { id }) => agent.interrupts.sendNow(id));
  onAgent(composer.dropQueued, (agent, { id }) => agent.outbox.drop(id));

  commands.handle(view.readPage, ({ agent, ...range }) => {
    const { id, live = [] } = roster.find(agent).record;
    return { ...store.transcripts.page(id, range), live };
  });
  commands.handle(view.readScreen, async ({ agent, scrollback }) => ({
    text: await roster.find(agent).screenText(scrollback),
  }));
}
