import { randomUUID } from 'node:crypto';
import { DEFAULT_ACCOUNT } from '../../shared/contract/accounts/constants';
import { FROM_USER } from '../../shared/contract/address';
import type { Start } from '../../shared/contract/agents/inputs';
import type { Settings } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { ProcessInfo } from '../keeper/protocol';
import type { Provider } from '../providers/provider';
import { commandProvider, type Registry } from '../providers/registry';
import type { Store } from '../store/store';
import type { Workspaces } from '../workspaces/workspaces';
import { requireListedEffort, withChosenMode } from './choices';
import type { StoredDriverState } from './driver-state';
import type { AgentHandle } from './handle';
import type { Hooks, Placer } from './hooks';
import { generateName, requireFree, withSuffix } from './names';
import type { Prepare } from './preflight';
import type { AgentRecord } from './record';
import type { Roster } from './roster';
import type { Slices } from './slices';
import { initialState } from './status';
import type { Supervisor } from './supervisor';
import type { Variables } from './variables';

const MAX_AGENTS = 1000;
const NO_SETTINGS: Settings = { mode: 'ask', addDirs: [], env: {}, args: [], options: {} };

type Basics = Pick<AgentRecord, 'id' | 'kind' | 'name' | 'provider' | 'view' | 'workspaceId' | 'cwd' | 'settings'>;

export interface LaunchOptions {
  parent?: AgentHandle;
  /** The name gets a suffix if it is in use. */
  isNameLoose?: boolean;
  /** For the sandbox mode. */
  isReadOnly?: boolean;
  /** In place of the one that `planFolder` would give. */
  placer?: Placer;
  /** For an agent that goes on in a session from outside, or in a fork of it. `memory` is its driver's. */
  session?: Partial<Pick<AgentRecord, 'sessions' | 'nextSession'>> & Pick<StoredDriverState, 'memory'>;
  /** Sets its slices and first rows, in the transaction that adds it. If this throws, there is no agent. */
  initialize?(agent: AgentHandle): void;
  /** Queues the prompt in that transaction. Without this, the prompt is the user's. */
  queuePrompt?(agent: AgentHandle, prompt: string): void;
}

export interface NewMirror extends Pick<AgentRecord, 'provider' | 'workspaceId' | 'cwd' | 'parentId' | 'sessions'> {
  /** Its name is made from this. */
  title: string;
  account?: string;
}

interface LauncherDeps {
  roster: Roster;
  slices: Slices;
  hooks: Hooks;
  prepare: Prepare;
  providers: Registry;
  workspaces: Workspaces;
  variables: Variables;
  store: Store;
}

const blankRecord = (basics: Basics, at: number = Date.now()): AgentRecord => ({
  ...basics,
  createdAt: at,
  applied: {},
  sessions: [],
  state: initialState(at),
});

/** The one way onto the roster, whoever asks: the user, a parent, a race, a schedule or a peer. */
export class Launcher {
  /** Throws unless an agent with these settings could be launched. Several agents that start together check first. */
  readonly check: (agent: Parameters<Prepare>[0]) => Promise<unknown>;
  private readonly deps: LauncherDeps;
  private readonly adding = new Map<string, Promise<AgentHandle>>();

  constructor(deps: LauncherDeps) {
    this.deps = deps;
    this.check = deps.prepare;
  }

  findProvider(id: string): Provider {
    return this.deps.providers.find(id);
  }

  /** Resolves once the agent is ready or shows a dialog. */
  async start(start: Start, options: LaunchOptions = {}): Promise<AgentHandle> {
    const agent = await this.add(start, options);
    await agent.wake();
    return agent;
  }

  /** Puts an agent on the roster, for the caller to wake at once. The same id twice is one agent. */
  add(start: Start, options: LaunchOptions = {}): Promise<AgentHandle> {
    const { id = randomUUID() } = start;
    const known = this.adding.get(id) ?? this.deps.roster.get(id);
    if (known) return Promise.resolve(known);
    const adding = this.prepareNew({ ...start, id }, options)
      .then((addNow) => addNow())
      .finally(() => this.adding.delete(id));
    this.adding.set(id, adding);
    return adding;
  }

  /** Adds several agents in one transaction, so that there are all of them or none. */
  async addAll(wanted: [Start, LaunchOptions][]): Promise<AgentHandle[]> {
    const prepared: (() => AgentHandle)[] = [];
    for (const [start, options] of wanted)
      prepared.push(await this.prepareNew({ id: randomUUID(), ...start }, options));
    return this.deps.store.db.transaction(() => prepared.map((addNow) => addNow()));
  }

  /** A fork opens in the chat view, the only one in which every provider can cut a session short. */
  async fork(source: AgentHandle, seq: number, id: string = randomUUID()): Promise<AgentHandle> {
    const { roster, slices, hooks, store } = this.deps;
    const retried = roster.get(id);
    if (retried) return retried;
    this.requireUnusedId(id);
    const { name, kind, provider, workspaceId, cwd, sessions } = source.record;
    const settings = withChosenMode(source);
    const [row] = store.transcripts.page(source.record.id, { after: seq - 1, limit: 1 }).rows;
    const forkOf = source.can.fork && row?.kind === 'turn' && row.seq === seq ? row.forkPoint : undefined;
    const session = sessions.find((each) => each.id === forkOf?.sessionId);
    const wasHandedOver = session && (session.provider !== provider || session.account !== settings.account);
    if (!forkOf || wasHandedOver) throw new MusterError('unsupported', `${name} cannot be forked from row ${seq}.`);

    const forkName = withSuffix(`${name.slice(0, 50)}-fork`, roster.names());
    const record = blankRecord({ id, kind, name: forkName, provider, view: 'chat', workspaceId, cwd, settings });
    hooks.run('checkWriter', record);
    const agent = this.insert({ ...record, nextSession: { forkOf } }, {}, (fork) => {
      store.transcripts.copy(source.record.id, id, seq);
      slices.copyToFork(source, fork);
      hooks.run('onAdded', fork, 'fork');
      fork.note(`Forked from ${name} here. The files are shared, and are not rolled back.`);
    });
    await agent.wake();
    return agent;
  }

  /** Brings an archived agent back, asleep. */
  restore(archived: AgentRecord): AgentHandle {
    const { roster, hooks } = this.deps;
    const sessionId = archived.sessions.at(-1)?.id;
    // An adopted session may have been adopted again since, and a session has one writer.
    const isSessionTaken = roster
      .all()
      .some(({ record }) => record.kind !== 'mirror' && record.sessions.some(({ id }) => id === sessionId));
    const record = {
      ...archived,
      name: withSuffix(archived.name, roster.names()),
      state: { ...initialState(Date.now()), phase: archived.state.phase },
      problem: undefined,
    };
    return this.insert(record, {}, (agent) => {
      hooks.run('onAdded', agent, 'restore');
      if (isSessionTaken) agent.startFreshSession();
    });
  }

  /** Shows a session that runs outside Muster. */
  addMirror(
    { title, account, parentId, sessions, ...place }: NewMirror,
    initialize: (agent: AgentHandle) => void,
  ): AgentHandle {
    const name = generateName(title, place.provider, this.deps.roster.names());
    const settings = { ...NO_SETTINGS, account };
    const record = blankRecord({ ...place, id: randomUUID(), kind: 'mirror', name, view: 'chat', settings });
    return this.insert({ ...record, parentId, sessions }, {}, (agent) => {
      initialize(agent);
      this.deps.hooks.run('onAdded', agent, 'start');
    });
  }

  /** A process that no record names, as after the loss of the database, goes on the roster to be seen and stopped. */
  async addUnknownProcess(process: ProcessInfo, keeperInstance: string, fallbackFolder: string): Promise<void> {
    const { roster, workspaces, hooks } = this.deps;
    const { processId, label, cwd, hasTerminal } = process;
    const workspace = await workspaces.add(cwd, false).catch(() => workspaces.add(fallbackFolder, false));
    const record = blankRecord({
      id: randomUUID(),
      kind: 'shell',
      name: generateName(`recovered ${label}`, 'recovered', roster.names()),
      provider: commandProvider.info.id,
      view: 'terminal',
      workspaceId: workspace.id,
      cwd,
      settings: NO_SETTINGS,
    });
    const state = { ...record.state, phase: 'running', activity: 'Found running, with no record of it' } as const;
    const processes = { [hasTerminal ? 'terminal' : 'server']: { processId, cursor: 0 } };
    // A full roster must not hide a running process.
    roster.insert(
      { ...record, state, launch: {} },
      { runtime: { id: randomUUID(), keeperInstance, processes } },
      (agent) => hooks.run('onAdded', agent, 'start'),
    );
  }

  /** Does all that takes time. The function that it returns adds the agent without waiting, while its name is still free. */
  private async prepareNew(start: Start & { id: string }, options: LaunchOptions): Promise<() => AgentHandle> {
    const { roster, hooks, workspaces, variables, prepare, store } = this.deps;
    const { id, name: wantedName, provider, cwd: folder, view: wantedView, prompt, worktree: _, ...given } = start;
    const { parent, isNameLoose, isReadOnly, session: { memory, ...session } = {}, initialize, queuePrompt } = options;
    const { info, kind } = this.findProvider(provider);
    const view = wantedView ?? info.views[0];
    if (!view || !info.views.includes(view)) throw new MusterError('unsupported', `${info.label} has no ${view} view.`);
    const placer = options.placer ?? (await hooks.first('planFolder', start));
    const plain = { ...given, account: given.account === DEFAULT_ACCOUNT ? undefined : given.account };
    const { probe } = await prepare({ provider, cwd: folder, settings: plain });
    requireListedEffort(info.label, probe.models, plain);
    const { workspace, cwd } = await workspaces.admit(folder);
    const settings = { ...(await variables.seal(plain)), ...(isReadOnly && { isReadOnly }) };

    return () =>
      store.db.transaction(() => {
        this.requireUnusedId(id);
        const task = prompt ?? (kind === 'shell' ? settings.args.join(' ') : '');
        const name = wantedName
          ? (isNameLoose ? withSuffix : requireFree)(wantedName, roster.names())
          : generateName(task, provider, roster.names());
        const basics = { id, kind, name, provider, view, workspaceId: workspace.id, cwd, settings };
        if (!placer) hooks.run('checkWriter', basics);
        const record = {
          ...blankRecord(basics),
          cwd: placer?.(basics) ?? cwd,
          parentId: parent?.record.id,
          ...session,
        };
        return this.insert(record, { memory }, (agent) => {
          agent.viewers.isExpectingTerminal = true;
          initialize?.(agent);
          hooks.run('onAdded', agent, 'start');
          if (isReadOnly) agent.note('Its sandbox is read-only, until you choose a mode for it.');
          if (prompt && queuePrompt) queuePrompt(agent, prompt);
          else if (prompt) agent.outbox.add({ text: prompt, from: FROM_USER });
        });
      });
  }

  /** A new agent would take over the transcript and the worktree that are stored under its id. */
  private requireUnusedId(id: string): void {
    const { roster } = this.deps;
    if (roster.archived.has(id) || roster.isUnreadable(id))
      throw new MusterError(
        'in-use',
        `The id ${id} belongs to an agent that is archived or cannot be read; use another.`,
      );
  }

  private insert(
    record: AgentRecord,
    driverState: StoredDriverState,
    initialize: (agent: Supervisor) => void,
  ): Supervisor {
    const { roster } = this.deps;
    if (roster.all().length >= MAX_AGENTS)
      throw new MusterError('too-large', `The roster is full at ${MAX_AGENTS} agents; remove some first.`);
    return roster.insert(record, driverState, initialize);
  }
}
