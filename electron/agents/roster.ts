import { randomUUID } from 'node:crypto';
import { DEFAULT_ACCOUNT } from '../../shared/contract/accounts/constants';
import { FROM_USER, sameName } from '../../shared/contract/address';
import type { Status } from '../../shared/contract/agents/constants';
import type { Start } from '../../shared/contract/agents/inputs';
import type { Agent, Settings } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { isShell } from '../../shared/contract/providers/shell';
import { didYouMean } from '../../shared/util/suggestion';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { ProcessInfo } from '../keeper/protocol';
import type { EnvironmentSource } from '../platform/folder-environment';
import { hashSecret } from '../platform/secrets';
import type { Provider } from '../providers/provider';
import { commandProvider } from '../providers/registry';
import type { ArchiveMark } from '../store/store';
import { usableFolder } from '../workspaces/folder';
import type { Workspaces } from '../workspaces/workspaces';
import { requireListedEffort } from './changes';
import type { Prepared } from './lifecycle';
import { newMember, type TeamMembership } from './member';
import { generateName, requireFree, withSuffix } from './names';
import type { AgentRecord } from './record';
import { initialState } from './status';
import { type Services, Supervisor } from './supervisor';
import type { Variables } from './variables';

const MAX_AGENTS = 1000;
const NO_SETTINGS: Settings = { mode: 'ask', addDirs: [], env: {}, args: [], options: {} };

type Basics = Pick<AgentRecord, 'id' | 'name' | 'provider' | 'view' | 'workspaceId' | 'cwd' | 'parentId' | 'settings'>;

export interface StartOptions {
  parent?: Supervisor;
  membership?: Partial<TeamMembership>;
  /** Queues the prompt, in the transaction that makes the agent. Without this it is the user's. */
  prompted?(agent: Supervisor, prompt: string): void;
  more?: Pick<AgentRecord, 'race'> &
    Partial<Pick<AgentRecord, 'sessions' | 'memory' | 'forkOf' | 'adopted' | 'mayUnarchive'>>;
  /** Gives it the rows that it starts with. */
  seeded?(agent: Supervisor): void;
  /** Gives the folder to work in, in place of the one that was asked for. */
  place?(agent: Basics): string;
  /** The name gets a suffix if it is in use. */
  isNameLoose?: boolean;
}

interface RemoveOptions {
  /** It is kept under this mark, to be restored. */
  archive?: ArchiveMark;
  /** Its transcript is deleted even so. */
  erase?: boolean;
  /** Runs in the transaction that removes it. */
  alongside?(last: Agent): void;
}

/** Finds the provider's CLI, and the environment in which it uses the account. */
type Equip = (provider: Provider, account: string | undefined, place: EnvironmentSource) => Promise<Prepared>;

/** Every agent of this host. */
export class Roster {
  private readonly supervisors = new Map<string, Supervisor>();
  private readonly services: Services;
  private readonly workspaces: Workspaces;
  private readonly equip: Equip;
  private readonly variables: Variables;

  constructor(
    services: Omit<Services, 'nameOf' | 'prepare'>,
    workspaces: Workspaces,
    equip: Equip,
    variables: Variables,
  ) {
    this.variables = variables;
    this.workspaces = workspaces;
    this.equip = equip;
    this.services = {
      ...services,
      nameOf: (id) => this.supervisors.get(id)?.record.name,
      prepare: (agent) => this.prepare(agent),
    };
    for (const record of services.store.agents<AgentRecord>())
      this.supervise({ ...record, member: record.member ?? newMember() });
  }

  all(): Supervisor[] {
    return [...this.supervisors.values()];
  }

  list(): Agent[] {
    return this.all().map((agent) => agent.describe());
  }

  named(nameOrId: string): Supervisor | undefined {
    return this.supervisors.get(nameOrId) ?? this.all().find(({ record }) => sameName(record.name, nameOrId));
  }

  find(nameOrId: string): Supervisor {
    const agent = this.named(nameOrId);
    if (!agent)
      throw new MusterError('not-found', `There is no agent named ${nameOrId}${didYouMean(nameOrId, this.names())}`);
    return agent;
  }

  get(id: string | undefined): Supervisor | undefined {
    return this.supervisors.get(id ?? '');
  }

  findProvider(id: string): Provider {
    return this.services.findProvider(id);
  }

  findByToken(token: string): Supervisor | undefined {
    const hash = hashSecret(token);
    return this.all().find(({ record }) => record.launch?.tokenHash === hash);
  }

  /** The running agent whose present session has one of these ids. */
  findBySession(ids: string[]): Supervisor | undefined {
    return this.all().find(({ record }) => record.launch && ids.includes(record.sessions.at(-1)?.id ?? ''));
  }

  /** Picks up what the last host left. `others` are the processes that are known and are no agent's. */
  async recover(links: KeeperLink[], others: string[]): Promise<void> {
    const held = this.all().flatMap(({ record }) => Object.values(record.launch?.runtime.processes ?? {}));
    const known = new Set([...others, ...held.map(({ processId }) => processId)]);
    for (const { processes, instance } of links)
      for (const process of processes) if (!known.has(process.processId)) await this.adoptStray(process, instance);
    const linkOf = ({ record }: Supervisor): KeeperLink | undefined =>
      links.find(({ instance }) => instance === record.launch?.runtime.keeperInstance);
    const complain = (error: unknown): void => this.services.log('Could not recover an agent', error);
    await Promise.all(this.all().map((agent) => agent.record.mirror || agent.recover(linkOf(agent)).catch(complain)));
  }

  async start(params: Start, options: StartOptions = {}): Promise<Supervisor> {
    const agent = await this.add(params, options);
    await agent.wake();
    return agent;
  }

  /** Puts an agent on the roster, to be woken at once. */
  async add(params: Start, options: StartOptions): Promise<Supervisor> {
    const { parent, membership, prompted, seeded, more, place, isNameLoose } = options;
    const {
      id = randomUUID(),
      name,
      provider,
      cwd: folder,
      view: wantedView,
      prompt,
      worktree: _,
      ...settings
    } = params;
    if (settings.account === DEFAULT_ACCOUNT) settings.account = undefined;
    const { info } = this.services.findProvider(provider);
    const view = wantedView ?? info.views[0];
    if (!view || !info.views.includes(view)) throw new MusterError('unsupported', `${info.label} has no ${view} view.`);
    const { probe } = await this.prepare({ provider, cwd: folder, settings });
    requireListedEffort(info.label, probe.models, settings);
    const { workspace, cwd } = await this.workspaces.admit(folder);
    const sealed = await this.variables.seal(settings);

    const retried = this.supervisors.get(id);
    if (retried) return retried;
    this.requireRoom();
    const taken = this.names();
    const task = prompt ?? (isShell(info) ? settings.args.join(' ') : '');
    const chosen = name ? (isNameLoose ? withSuffix : requireFree)(name, taken) : generateName(task, provider, taken);
    const basics = {
      id,
      name: chosen,
      provider,
      view,
      workspaceId: workspace.id,
      cwd,
      parentId: parent?.record.id,
      settings: sealed,
    };
    if (!place) this.services.workplace.claim(basics);
    const family = parent && (parent.record.member.family ?? parent.record.id);
    const member = newMember({ family, ...membership }, this.services.store.posts.lastSeq());
    return this.services.store.db.transaction(() => {
      const agent = this.create({ ...basics, cwd: place?.(basics) ?? cwd }, { ...more, member });
      agent.viewers.isExpectingTerminal = true;
      seeded?.(agent);
      if (prompt && prompted) prompted(agent, prompt);
      else if (prompt) agent.outbox.add({ text: prompt, from: FROM_USER });
      return agent;
    });
  }

  /** Puts a session that runs elsewhere on the roster. */
  addMirror(
    { title, ...basics }: Omit<Basics, 'id' | 'name' | 'view' | 'settings'> & { title: string; account?: string },
    more: Pick<AgentRecord, 'mirror' | 'sessions'>,
  ): Supervisor {
    this.requireRoom();
    const { account, ...place } = basics;
    const name = generateName(title, basics.provider, this.names());
    return this.create({ ...place, id: randomUUID(), name, view: 'chat', settings: { ...NO_SETTINGS, account } }, more);
  }

  /** Brings back an agent that was archived, asleep. */
  readmit(record: AgentRecord): Supervisor {
    const state = { ...initialState(Date.now()), phase: record.state.phase };
    const fresh = {
      name: withSuffix(record.name, this.names()),
      state,
      outbox: [],
      isQueuePaused: false,
      problem: undefined,
      member: newMember(record.member, this.services.store.posts.lastSeq()),
    };
    const sessionId = record.sessions.at(-1)?.id;
    const heir = this.all().find(
      (other) => !other.record.mirror && other.record.sessions.some(({ id }) => id === sessionId),
    );
    const agent = this.create(record, { ...record, ...fresh, race: undefined });
    // An adopted session may have been adopted again since, and a session has one writer.
    if (heir) agent.forgetSession();
    return agent;
  }

  /** A fork opens in the chat view, the only one in which every provider can cut a session short. */
  async fork(source: Supervisor, seq: number, id: string = randomUUID()): Promise<Supervisor> {
    const { db, transcripts } = this.services.store;
    const { name, provider, workspaceId, cwd, settings } = source.record;
    const [row] = transcripts.page(source.record.id, { after: seq - 1, limit: 1 }).rows;
    const forkOf = source.can.fork && row?.kind === 'turn' && row.seq === seq ? row.forkPoint : undefined;
    const made = source.record.sessions.find((session) => session.id === forkOf?.sessionId);
    const wasHandedOver = made && (made.provider !== provider || made.account !== settings.account);
    if (!forkOf || wasHandedOver) throw new MusterError('unsupported', `${name} cannot be forked from row ${seq}.`);
    const basics = {
      id,
      provider,
      workspaceId,
      cwd,
      settings,
      name: withSuffix(`${name.slice(0, 50)}-fork`, this.names()),
    };
    this.requireRoom();
    const member = newMember({ ...source.record.member, role: undefined }, this.services.store.posts.lastSeq());
    this.services.workplace.claim(basics);
    const agent = db.transaction(() => {
      const fork = this.create({ ...basics, view: 'chat' }, { forkOf, member });
      transcripts.copy(source.record.id, id, seq);
      fork.ledger.note(`Forked from ${name} here. The files are shared, and are not rolled back.`);
      return fork;
    });
    await agent.wake();
    return agent;
  }

  rename(agent: Supervisor, name: string): void {
    const others = this.names().filter((other) => other !== agent.record.name);
    agent.ledger.commit((record) => {
      record.name = requireFree(name, others);
    });
    // Its children show its name.
    for (const other of this.all()) other.announce();
  }

  /** Throws if removing it would cut something short. */
  requireAtRest(agent: Supervisor): void {
    const { name, state, outbox, mirror } = agent.record;
    const isBusy = !mirror && (agent.status === 'working' || state.requests.length > 0);
    if (isBusy || outbox.length > 0) {
      const loss = isBusy ? 'is in the middle of its work' : 'has messages that it has not received';
      throw new MusterError('needs-confirmation', `${name} ${loss}.`);
    }
  }

  async remove(agent: Supervisor, { archive, erase = !archive, alongside }: RemoveOptions = {}): Promise<Agent> {
    const { id } = agent.record;
    // A message can wake it again while it stops.
    do await agent.stop();
    while (agent.record.launch && this.supervisors.has(id));
    const last = agent.describe();
    this.services.teamwork.removing(agent);
    agent.dispose();
    this.supervisors.delete(id);
    const { sessions, mirror, run, adopted } = agent.record;
    // An adopted session was the user's own, and goes back to the history.
    const own = sessions.map((session) => session.id).filter((sessionId) => sessionId !== adopted?.sessionId);
    const { store } = this.services;
    const isErased = erase && !mirror && store.transcripts.lastSeq(id) > 0;
    const blank = { ...initialState(Date.now()), phase: agent.record.state.phase };
    store.db.transaction(() => {
      if (erase) store.removeAgent(id, mirror || run ? [] : own);
      // Under a new id, nothing that was stored or indexed for the old one is still its own.
      const fresh = erase && { id: randomUUID(), state: blank, briefing: undefined };
      if (archive) store.saveArchivedAgent({ ...agent.record, ...fresh }, archive);
      if (mirror?.owner) store.saveValue('closed_mirrors', mirror.file.id, mirror.owner);
      alongside?.(last);
    });
    this.services.publish({ type: 'agent-removed', agentId: id, isErased });
    return last;
  }

  async wait(
    agent: Supervisor,
    until: Status[],
    timeoutSeconds: number | undefined,
    signal?: AbortSignal,
  ): Promise<void> {
    const isThere = (): boolean => {
      const isAtRest = agent.status === 'idle' || agent.status === 'asleep';
      const { outbox, pending } = agent.record;
      return until.includes(agent.status) && !(isAtRest && (outbox.length > 0 || pending));
    };
    const timeout = timeoutSeconds === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    try {
      await agent.until(isThere, AbortSignal.any([signal, timeout].filter((given) => given !== undefined)));
      if (!agent.record.state.turn) await this.services.workplace.saved(agent);
    } catch (error) {
      if (!timeout?.aborted) throw error;
      const queue = agent.outbox.reason ? `, with a message queued (${agent.outbox.reason})` : '';
      throw new MusterError(
        'timeout',
        `${agent.record.name} is still ${agent.status} after ${timeoutSeconds} s${queue}.`,
      );
    }
  }

  private requireRoom(): void {
    if (this.supervisors.size >= MAX_AGENTS)
      throw new MusterError('too-large', `The roster is full at ${MAX_AGENTS} agents; remove some first.`);
  }

  private names(): string[] {
    return this.all().map(({ record }) => record.name);
  }

  async prepare({
    provider: id,
    cwd,
    settings,
  }: Pick<AgentRecord, 'provider' | 'cwd' | 'settings'>): ReturnType<Services['prepare']> {
    const provider = this.services.findProvider(id);
    provider.check(settings);
    await this.workspaces.admit(cwd);
    await Promise.all(settings.addDirs.map(usableFolder));
    const { env, ...found } = await this.equip(provider, settings.account, this.services.workplace.placeOf(cwd));
    const variables = await this.variables.open(settings);
    await provider.checkFiles?.(settings, { ...env, ...variables });
    return { ...found, variables, env: { ...env, ...this.services.workplace.variables(cwd) } };
  }

  private supervise(record: AgentRecord): Supervisor {
    const agent = new Supervisor(record, this.services);
    this.supervisors.set(record.id, agent);
    return agent;
  }

  private create(basics: Basics, more?: Partial<AgentRecord>): Supervisor {
    const createdAt = Date.now();
    const blank = { applied: {}, sessions: [], outbox: [], isQueuePaused: false, memory: {}, member: newMember() };
    const record = { ...basics, ...blank, createdAt, state: initialState(createdAt), ...more };
    this.services.store.saveAgent(record);
    const agent = this.supervise(record);
    agent.announce();
    return agent;
  }

  /** A process that no record speaks of, as after the loss of the database, goes on the roster to be seen and stopped. */
  private async adoptStray({ processId, label, cwd, hasTerminal }: ProcessInfo, keeperInstance: string): Promise<void> {
    const workspace = await this.workspaces.add(cwd, false).catch(() => this.workspaces.add(this.services.home, false));
    const name = generateName(`recovered ${label}`, 'recovered', this.names());
    const processes = { [hasTerminal ? 'terminal' : 'server']: { processId, cursor: 0 } };
    this.create(
      {
        id: randomUUID(),
        name,
        provider: commandProvider.info.id,
        view: 'terminal',
        workspaceId: workspace.id,
        cwd,
        settings: NO_SETTINGS,
      },
      {
        state: { ...initialState(Date.now()), phase: 'running', activity: 'Found running, with no record of it' },
        launch: { runtime: { id: randomUUID(), keeperInstance, processes } },
      },
    );
  }
}
