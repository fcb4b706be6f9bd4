import { MusterError } from '../../../shared/contract/errors';
import type { MirrorRecord } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import { watchFolder } from '../../platform/file-tail';
import type { ProcessIdentity } from '../../platform/process-identity';
import { isAlive, parentChain, variableOf } from '../../platform/processes';
import { serial } from '../../platform/serial';
import type { SessionFiles, SessionOwner } from '../../providers/session-files';
import type { History } from './history';
import { Mirror } from './mirror';
import type { Root } from './protocol';
import { readHead } from './session-reader';

/** The first look waits, so that it does not slow the launch. */
const FIRST_LOOK_MS = 1500;
const GATHER_MS = 100;
/** A session's file comes some time after its process, and looking for it can mean listing them all. */
const FIND_AGAIN_MS = 700;
/** A killed process leaves no trace in any file, and only its parent is told. So those of mirrors are looked at. */
const ALIVE_MS = 2000;
const KEPT_ENDED = 10;

/** Puts sessions that run elsewhere, in a trusted workspace, on the roster. */
export class Mirrors {
  private readonly history: History;
  private readonly followers = new Map<Supervisor, Mirror>();
  private readonly watchers = new Map<string, () => void>();
  /** By session and pid: when its file was last looked for, or that it is none to mirror. */
  private tried = new Map<string, number | 'never'>();
  private readonly inTurn = serial();
  private timer: NodeJS.Timeout | undefined;
  private aliveTimer: NodeJS.Timeout | undefined;
  private hasLooked = false;
  private isDisposed = false;

  constructor(history: History) {
    this.history = history;
  }

  of(sessionId: string): Supervisor | undefined {
    return this.all().find(({ record }) => record.mirror?.file.id === sessionId);
  }

  /** A shell tab hears the signals of a CLI in it, and one turn must be news once. True if a mirror tells it instead. */
  takeNews(tabId: string): boolean {
    const isMirrored = this.all().some(({ record: { mirror } }) => mirror?.owner && mirror.tabId === tabId);
    if (isMirrored) this.history.around.roster.get(tabId)?.ledger.apply({ type: 'read' });
    return isMirrored;
  }

  /** The workspaces, the accounts or the preferences have changed. */
  reconsider(): void {
    this.tried.clear();
    this.lookIn(this.hasLooked || this.all().length > 0 ? GATHER_MS : FIRST_LOOK_MS);
  }

  /** Also one that was closed, or that the preference keeps off the roster. */
  async open(sessionId: string): Promise<Supervisor> {
    const { store, workspaces } = this.history.around;
    await workspaces.admit((await this.history.find(sessionId)).cwd);
    store.removeValue('closed_mirrors', sessionId);
    this.tried.clear();
    await this.inTurn(() => this.look(sessionId));
    const mirror = this.of(sessionId);
    if (!mirror) throw new MusterError('not-running', `No process outside Muster has the session ${sessionId} open.`);
    return mirror;
  }

  /** Resolves once the mirrors show what is so now. */
  refresh(): Promise<void> {
    return this.inTurn(() => this.look());
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    clearInterval(this.aliveTimer);
    for (const follower of this.followers.values()) follower.dispose();
    for (const stop of this.watchers.values()) stop();
  }

  private all(): Supervisor[] {
    return this.history.around.roster.all().filter(({ record }) => record.mirror);
  }

  private filesOf(provider: string): SessionFiles {
    return this.history.around.registry.find(provider).sessionFiles as SessionFiles;
  }

  private lookIn(ms: number, isRetry = false): void {
    if (this.isDisposed) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.inTurn(() => this.look(undefined, isRetry)).catch(
        (error: unknown) => this.isDisposed || this.history.around.log('Could not look for outside sessions', error),
      );
    }, ms).unref();
  }

  private async look(wanted?: string, isRetry = false): Promise<void> {
    if (this.isDisposed) return;
    const { workspaces, preferences, store } = this.history.around;
    const isOn = preferences().showMirrors && workspaces.list().some(({ trusted }) => trusted);
    this.hasLooked = true;
    this.followAll();
    const roots = isOn || wanted ? await this.history.roots() : [];
    if (this.isDisposed) return;
    const closed = store.values('closed_mirrors') as Record<string, ProcessIdentity>;
    for (const [id, process] of Object.entries(closed)) if (!isAlive(process)) store.removeValue('closed_mirrors', id);

    const tried = this.tried;
    this.tried = new Map();
    const folders = this.all().flatMap(({ record }) =>
      this.filesOf(record.provider).foldersToWatch(record.mirror?.root ?? '', []),
    );
    for (const root of roots) {
      const awaited: SessionOwner[] = [];
      for (const owner of this.history.ownersIn(root)) {
        const { sessionId, pid } = owner;
        if (this.isKnown(sessionId) || closed[sessionId]?.pid === pid || !(isOn || sessionId === wanted)) continue;
        const key = `${sessionId} ${pid}`;
        const last = tried.get(key);
        const isTooSoon = typeof last === 'number' && performance.now() - last < FIND_AGAIN_MS && !isRetry;
        const verdict = last === 'never' || isTooSoon ? last : await this.add(root, owner);
        if (verdict !== undefined) this.tried.set(key, verdict);
        if (typeof verdict === 'number') awaited.push(owner);
      }
      folders.push(...this.filesOf(root.provider).foldersToWatch(root.root, awaited));
      // A turn under way is about to write its file, and no signal may come until it ends.
      const isBusy = awaited.some(({ state }) => state === 'working' || state === 'blocked');
      if (isBusy || (awaited.length > 0 && !isRetry)) this.lookIn(FIND_AGAIN_MS, true);
    }
    if (this.isDisposed) return;
    this.watch(new Set(folders));
    this.followAll();
    const ended = this.all()
      .filter(({ status }) => status === 'exited')
      .sort((a, b) => b.record.state.since - a.record.state.since);
    for (const agent of ended.slice(KEPT_ENDED)) await this.history.around.roster.remove(agent);
  }

  private isKnown(sessionId: string): boolean {
    return this.history.around.roster.all().some(({ record }) => record.sessions.some(({ id }) => id === sessionId));
  }

  /** Returns nothing once it is on the roster. */
  private async add(
    { provider, root, account }: Root,
    { sessionId, pid }: SessionOwner,
  ): Promise<number | 'never' | undefined> {
    const { roster, workspaces, registry } = this.history.around;
    const line = parentChain(pid);
    const [process] = line;
    const marks = registry.all.flatMap(
      ({ sessionFiles }) => (process && sessionFiles && variableOf(process, sessionFiles.sessionVariable)) || [],
    );
    const around = roster
      .all()
      .find(({ record }) =>
        Object.values(record.launch?.runtime.processes ?? {}).some(({ identity }) =>
          line.some((each) => each.pid === identity?.pid),
        ),
      );
    // An agent's own process, in a session that Muster has not heard of yet.
    if (marks.length === 0 && around?.record.provider === provider) return 'never';
    const files = this.filesOf(provider);
    const file = files.find(root, sessionId);
    const head = file && (await Promise.try(() => readHead({ files, file })).catch(() => undefined));
    if (!file || !head?.opening) return head?.parentId ? 'never' : performance.now();
    const admitted = head.parentId ? undefined : await workspaces.admit(head.cwd).catch(() => undefined);
    if (!admitted || this.isDisposed || this.isKnown(sessionId)) return 'never';
    const parent = roster
      .all()
      .find(({ record }) => !record.mirror && record.sessions.some(({ id }) => marks.includes(id)));
    const { cwd, workspace } = admitted;
    const agent = roster.addMirror(
      { provider, account, cwd, workspaceId: workspace.id, parentId: parent?.record.id, title: head.opening },
      {
        mirror: {
          root,
          file,
          offset: 0,
          sent: [],
          tabId: around?.provider.kind === 'shell' ? around.record.id : undefined,
        },
        sessions: [{ id: sessionId, provider, account, cwd, hasHistory: true }],
      },
    );
    this.followAll();
    if (agent.status === 'starting') await roster.remove(agent);
    return undefined;
  }

  private followAll(): void {
    const all = this.all();
    for (const [agent, follower] of this.followers) {
      if (all.includes(agent)) continue;
      follower.dispose();
      this.followers.delete(agent);
    }
    const owners = new Map<string, SessionOwner[]>();
    for (const agent of all) {
      const { provider } = agent.record;
      const { root, file } = agent.record.mirror as MirrorRecord;
      const follower =
        this.followers.get(agent) ?? new Mirror(agent, this.filesOf(provider), this.history.around.store.files);
      this.followers.set(agent, follower);
      owners.set(root, owners.get(root) ?? this.history.ownersIn({ provider, root }));
      follower.follow(owners.get(root)?.find(({ sessionId }) => sessionId === file.id));
    }
    const running = all.flatMap(({ record }) => record.mirror?.owner ?? []);
    clearInterval(this.aliveTimer);
    if (running.length > 0)
      this.aliveTimer = setInterval(() => running.every(isAlive) || this.lookIn(0), ALIVE_MS).unref();
  }

  private watch(folders: Set<string>): void {
    for (const [folder, stop] of this.watchers) {
      if (folders.has(folder)) continue;
      stop();
      this.watchers.delete(folder);
    }
    for (const folder of folders)
      if (!this.watchers.has(folder))
        this.watchers.set(
          folder,
          watchFolder(folder, () => this.lookIn(GATHER_MS)),
        );
  }
}
