import { stoppedWith } from '../../shared/contract/agents/family';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { Size } from '../../shared/contract/agents/terminal';
import type { CommandName, CommandParams, CommandResults } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import type { ProviderInfo } from '../../shared/contract/providers/schemas';
import { listed } from '../../shared/util/text';
import { labelled } from '../agents/labels';
import { resourcesOf } from '../agents/resources';
import type { Roster } from '../agents/roster';
import type { Sleeper } from '../agents/sleeper';
import type { Supervisor } from '../agents/supervisor';
import type { HostOptions } from '../core/api';
import type { PreferenceStore } from '../core/preferences';
import type { Accounts } from '../features/accounts/accounts';
import { type Consent, consentOf } from '../features/archives/removal';
import type { History } from '../features/history/history';
import { sendToMirror, stopMirror } from '../features/history/mirror-actions';
import type { Mesh } from '../features/mesh/mesh';
import type { Schedules } from '../features/schedules/schedules';
import { userOf } from '../features/teams/mail';
import type { Actor, Teams } from '../features/teams/teams';
import type { Work } from '../features/worktrees/work';
import type { Keepers } from '../keeper/client/keepers';
import type { InstalledClis } from '../providers/installed';
import type { Registry } from '../providers/registry';
import type { Store } from '../store/store';
import type { Endpoint } from '../transports/web/endpoint';
import { findFiles } from '../workspaces/files';
import { findFile, openInEditor, previewImage } from '../workspaces/open-file';
import type { Workspaces } from '../workspaces/workspaces';
import { accountHandlers } from './account-commands';
import { accessSummaries } from './declarations';
import { historyHandlers } from './history-commands';
import { meshHandlers } from './mesh-commands';
import { maySee } from './policy';
import { teamHandlers } from './team-commands';
import { unattendedHandlers } from './unattended-commands';
import { workHandlers } from './work-commands';

export interface Core extends HostOptions {
  store: Store;
  workspaces: Workspaces;
  installed: InstalledClis;
  keepers: Keepers;
  roster: Roster;
  registry: Registry;
  preferences: PreferenceStore;
  sleeper: Sleeper;
  work: Work;
  teams: Teams;
  accounts: Accounts;
  history: History;
  schedules: Schedules;
  mesh: Mesh;
  endpoint: Endpoint;
  publish(event: HostEvent): void;
  setTerminalSize(size: Size): void;
}

export type Handlers = {
  [Name in CommandName]: (
    params: CommandParams<Name>,
    actor: Actor,
  ) => CommandResults[Name] | Promise<CommandResults[Name]>;
};

/** The one command table behind every door. */
export function commandHandlers(core: Core): Handlers {
  const {
    store,
    workspaces,
    installed,
    keepers,
    roster,
    registry,
    preferences,
    sleeper,
    work,
    teams,
    history,
    schedules,
    mesh,
  } = core;
  const providers = (): ProviderInfo[] => registry.all.map(({ info }) => info);

  /** Acts on the named agent, and answers with how it is afterwards. */
  const onAgent =
    <Params extends { agent: string }>(act: (agent: Supervisor, params: Params, actor: Actor) => unknown) =>
    async (params: Params, actor: Actor): Promise<Agent> => {
      const agent = roster.find(params.agent);
      await act(agent, params, actor);
      return agent.describe();
    };

  const handlers: Partial<Handlers> = {
    ...workHandlers(work, () => history.pruned),
    ...teamHandlers(teams),
    ...historyHandlers(core),
    ...accountHandlers(core),
    ...unattendedHandlers(core),
    ...meshHandlers(core),

    'host.snapshot': () => ({
      workspaces: workspaces.list(),
      agents: [...roster.list(), ...mesh.agents()],
      mesh: mesh.member?.view(),
      providers: providers(),
      preferences: preferences.current,
      findings: work.radar.findings,
      isPaused: teams.pauses.isPaused,
      lapses: schedules.lapses,
      access: accessSummaries,
      ui: store.values('view_state'),
    }),
    'host.doctor': async () => {
      installed.forget();
      const probed = await Promise.all(
        registry.all.map(async (provider) => ({
          ...provider.info,
          ...(await installed.probeWithVersion(provider)),
          commands: undefined,
        })),
      );
      const problems = [
        (await installed.login()).problem,
        await installed.gitProblem(),
        ...(await workspaces.refresh()).map(({ problem }) => problem),
        ...roster.list().map(({ name, problem }) => problem && `${name}: ${problem.message}`),
        ...schedules.lapses.map((lapse) => `The schedule ${lapse}`),
        mesh.problem ?? mesh.member?.view().problem,
      ];
      return {
        version: core.version,
        home: core.home,
        providers: probed,
        problems: problems.filter((text) => text !== undefined),
      };
    },
    'host.recover': () => {
      throw new MusterError('nothing-to-do', 'The database is not damaged.');
    },
    'host.diagnostics': async () => (await import('./diagnostics')).diagnostics(core),
    'host.quit': async ({ stopAgents }) => {
      if (stopAgents) {
        await Promise.all(roster.all().map(({ composer }) => composer.carryOrRefuse()));
        work.operations.cancelAll();
        await Promise.all([...roster.all().map((agent) => agent.stop()), work.jobs.stopAll()]);
      }
      setImmediate(core.onQuit);
      return null;
    },

    'provider.probe': ({ provider, refresh }) => {
      if (refresh) installed.forget();
      return installed.probe(registry.find(provider));
    },

    'workspace.add': async ({ path, trust }) => {
      await work.moves.recognise(path);
      const workspace = await workspaces.add(path, trust);
      if (trust) await work.setup.confirmPresent(workspace.id);
      return workspace;
    },
    'workspace.find': async ({ path }) => (await workspaces.admit(path)).workspace,
    'workspace.trust': ({ workspaceId }) => workspaces.change(workspaceId, { trusted: true }),
    'workspace.remove': async ({ workspaceId, confirmed }) => {
      const agents = roster.all().filter(({ record }) => record.workspaceId === workspaceId);
      const names = agents.flatMap(({ record }) => (record.mirror ? [] : record.name));
      if (names.length > 0) {
        throw new MusterError(
          'invalid',
          `${workspaces.get(workspaceId).name} still has agents; first remove ${names.join(', ')}.`,
        );
      }
      const archives = work.archives.list().filter((archive) => archive.workspaceId === workspaceId);
      if (archives.length > 0 && !confirmed)
        throw new MusterError(
          'needs-confirmation',
          `The archives of ${listed(archives.map(({ name }) => name))} would be deleted with it, with their transcripts and their work.`,
        );
      for (const { id } of archives) await work.archives.delete(id);
      await work.checkWorktrees.discardAll(workspaceId);
      await Promise.all(agents.map((mirror) => roster.remove(mirror)));
      workspaces.remove(workspaceId);
      return null;
    },
    'workspace.refresh': () => {
      work.lookAgain();
      return workspaces.refresh();
    },

    'agent.start': async (params, actor) => (await teams.starts.start(actor, params)).describe(),
    'agent.list': async ({ host }, { self }) => {
      await mesh.member?.settled;
      const own = roster.all().flatMap((agent) => (!self || maySee(self, agent, teams) ? agent.describe() : []));
      return host || (self && teams.policies.isClosed(self)) ? own : [...own, ...mesh.agents()];
    },
    'agent.resources': () =>
      resourcesOf([
        ...roster
          .all()
          .flatMap(({ record, lifecycle: { runtime } }) => (runtime ? { name: record.name, tree: runtime.tree } : [])),
        ...work.jobs
          .running()
          .map(({ job, tree }) => ({ name: `${roster.get(job.agentId)?.record.name ?? 'job'}-${job.kind}`, tree })),
      ]),
    'agent.get': ({ agent }) => roster.find(agent).describe(),
    'agent.wait': onAgent((agent, { until, timeoutSeconds }, { signal }) =>
      roster.wait(agent, until, timeoutSeconds, signal),
    ),
    'agent.send': (params, actor) => {
      const agent = roster.find(params.agent);
      return agent.record.mirror ? sendToMirror(history, agent, params) : teams.mail.send(actor, agent, params);
    },
    'agent.answer': onAgent((agent, params, actor) => {
      // The reason for a denial can become a message, and from another host that has a label.
      const { text, decision } = params;
      return agent.answers.give({
        ...params,
        text: text && decision === 'deny' ? labelled({ text, from: userOf(actor) }) : text,
      });
    }),
    'agent.interrupt': onAgent((agent, { drop }) => agent.interrupts.interrupt(drop)),
    'agent.stop': onAgent(async (agent, { family, confirmed, discardDraft }, actor) => {
      if (agent.record.mirror) return stopMirror(history, agent, confirmed);
      const relatives = family ? stoppedWith(agent.describe(), roster.list()).map(({ id }) => roster.find(id)) : [];
      // Only the user gives up a draft.
      if (actor.self || !(discardDraft || confirmed))
        await Promise.all(
          [agent, ...relatives].map(({ composer }) => composer.carryFromTerminal({ mayDiscard: false })),
        );
      return teams.families.stop(agent, family, actor);
    }),
    'agent.resume': onAgent((agent, { skipSetup, ...params }) => {
      if (skipSetup) work.places.skipSetup(agent);
      return agent.resume(params);
    }),
    'agent.remove': ({ agent, confirmed, needsTeardown = !confirmed, losses, erase, operationId }, { self }) => {
      const given = { ...consentOf(confirmed), needsTeardown, erase, ...(confirmed && losses && { losses }) };
      // A parent may cut its child's work short. Only the user confirms a loss.
      const consent: Consent = self ? { mayInterrupt: confirmed, losses: 'provided', needsTeardown: true } : given;
      return work.removal.remove(agent, consent, operationId).finally(() => history.pruned);
    },
    'agent.rename': onAgent((agent, { name }) => roster.rename(agent, name)),
    'agent.markRead': onAgent((agent) => agent.ledger.apply({ type: 'read' })),
    'agent.markUnread': onAgent((agent, { snoozeMinutes }) =>
      agent.ledger.apply({ type: 'unread', snoozedUntil: snoozeMinutes && Date.now() + snoozeMinutes * 60_000 }),
    ),
    'agent.mute': onAgent((agent, { isMuted }) => agent.ledger.commit((record) => Object.assign(record, { isMuted }))),
    'agent.watch': ({ agentIds }) => {
      sleeper.watch(agentIds);
      return null;
    },
    'agent.view': onAgent((agent, { view, now, discardDraft }) => agent.changes.view(view, now, discardDraft)),
    'agent.configure': onAgent((agent, { model, effort, mode }) => agent.changes.configure({ model, effort, mode })),
    'agent.newSession': onAgent((agent) => agent.changes.newSession()),
    'agent.cancelChange': onAgent((agent) => agent.changes.cancel()),
    'agent.fork': async ({ agent, seq, id }) => (await roster.fork(roster.find(agent), seq, id)).describe(),
    'agent.offers': ({ agent }) => roster.find(agent).composer.offers(),

    'queue.read': ({ agent, id }) => {
      const { text, edit } = roster.find(agent).outbox.read(id);
      return { text, edit };
    },
    'queue.hold': onAgent((agent, { id, text }) => agent.outbox.hold(id, text)),
    'queue.edit': onAgent((agent, { id, text }) => agent.outbox.edit(id, text)),
    'queue.move': onAgent((agent, { id, to }) => agent.outbox.move(id, to)),
    'queue.sendNow': onAgent((agent, { id }) => agent.interrupts.sendNow(id)),
    'queue.drop': onAgent((agent, { id }) => agent.outbox.drop(id)),

    'composer.read': ({ agent }) => {
      const { composer, record } = roster.find(agent);
      return { draft: composer.draft, history: store.transcripts.history(record.id) };
    },
    'composer.save': ({ agent, draft }) => {
      roster.find(agent).composer.draft = draft;
      return null;
    },
    'composer.keepImage': ({ agent, mediaType, base64 }) => ({
      path: store.files.keepImage(roster.find(agent).record.id, mediaType, base64),
    }),
    'composer.findFiles': async ({ agent, query }) =>
      findFiles(roster.find(agent).record.cwd, query, (await installed.login()).env),
    'file.preview': async ({ path }) => ({ url: await previewImage(path) }),
    'file.edit': async ({ path, line }) => {
      await openInEditor(path, line, preferences.current.editor, (await installed.login()).env);
      return null;
    },
    'file.find': async ({ agent, path }) => {
      const found = roster.find(agent);
      const root = (await work.checkoutOf(found).catch(() => undefined))?.root;
      return { path: await findFile(path, [found.record.cwd, ...(root ? [root] : [])]) };
    },

    'grant.list': () => store.grants.list(),
    'grant.revoke': (grant) => {
      store.grants.revoke(grant);
      return store.grants.list();
    },

    'preferences.set': (wanted) => {
      const inUse = roster.all().map(({ record }) => record.provider);
      preferences.set(wanted, inUse);
      if (wanted.programs) installed.forget();
      if (wanted.continueAtReset !== undefined) for (const agent of roster.all()) agent.announce();
      core.publish({ type: 'preferences', preferences: preferences.current, providers: providers() });
      return preferences.current;
    },

    'transcript.page': ({ agent, ...range }, { peer }) => {
      const { id, live = [] } = roster.find(agent).record;
      if (peer) mesh.member?.following.addFollower(peer, id);
      return { ...store.transcripts.page(id, range), live };
    },
    'transcript.detail': ({ agent, seq }) => ({
      text: store.transcripts.detail(work.archives.recordOf(agent).id, seq) ?? '',
    }),

    'terminal.screen': async ({ agent, scrollback }) => ({ text: await roster.find(agent).screenText(scrollback) }),
    'terminal.keys': async ({ agent, text }) => {
      const typedInto = roster.find(agent);
      if (/[\r\n]/.test(text) && typedInto.status === 'idle') await work.holdTurn(typedInto);
      const { link, terminal } = typedInto.runningTerminal();
      await link.call('keys', { ...terminal, data: text });
      return null;
    },
    'terminal.configure': ({ theme, size }) => {
      if (theme) keepers.setTheme(theme);
      if (size) core.setTerminalSize(size);
      return null;
    },

    'ui.save': ({ key, value }) => {
      store.saveValue('view_state', key, value);
      return null;
    },
  };
  return handlers as Handlers;
}
