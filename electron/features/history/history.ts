import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { HostEvent } from '../../../shared/contract/events';
import type { Filters, Source } from '../../../shared/contract/history/inputs';
import type { Hit, OutsideSession, Stretch } from '../../../shared/contract/history/schemas';
import type { Preferences } from '../../../shared/contract/settings/schemas';
import type { AgentRecord } from '../../agents/record';
import type { Roster } from '../../agents/roster';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Log } from '../../platform/log';
import { isInside } from '../../platform/real-paths';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import type { SessionOwner } from '../../providers/session-files';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Accounts } from '../accounts/accounts';
import type { Work } from '../worktrees/work';
import { IndexerLink } from './indexer-link';
import { ListedSessions } from './listed-sessions';
import { Mirrors } from './mirrors';
import { type Described, indexPath, type Root, type Scope } from './protocol';

const PAGE_ROWS = 40;
/** Images of outside sessions are copied here when their page is opened. */
const IMAGE_FOLDER = 'history';

export interface Surroundings {
  home: string;
  entriesDir: string;
  store: Store;
  roster: Roster;
  registry: Registry;
  installed: InstalledClis;
  accounts: Accounts;
  workspaces: Workspaces;
  work: Work;
  log: Log;
  events: EventBus;
  lifetime: Lifetime;
  preferences(): Preferences;
  publish(event: HostEvent): void;
}

/** Every conversation of this machine, Muster's or not. */
export class History {
  readonly around: Surroundings;
  readonly indexer: IndexerLink;
  readonly mirrors: Mirrors;
  pruned: Promise<void> | undefined;
  private readonly listed: ListedSessions;
  private hasImages = false;

  constructor(around: Surroundings) {
    this.around = around;
    this.indexer = new IndexerLink(around, (indexing) => around.publish({ type: 'indexing', indexing }));
    this.mirrors = new Mirrors(this);
    this.listed = new ListedSessions(around);

    const { events, lifetime } = around;
    events.dropIf('notice', ({ notice }) => this.mirrors.takeNews(notice.agentId));
    events.on(['workspaces', 'preferences'], () => this.mirrors.reconsider());
    events.on(['agent-removed'], ({ isErased }) => isErased && this.prune());
    lifetime.afterRecovery(() => this.mirrors.reconsider());
    lifetime.onClose(() => this.dispose());
  }

  async roots(): Promise<Root[]> {
    const { accounts, registry } = this.around;
    const roots = new Map<string, Root>();
    for (const { provider, name, kind, folder } of accounts.list()) {
      const found = registry.find(provider);
      const root = (kind === 'default' || folder) && found.sessionFiles?.rootOf(await accounts.filesEnv(found, name));
      if (root && !roots.has(root)) roots.set(root, { provider, root, account: folder && name });
    }
    return [...roots.values()];
  }

  ownersIn({ provider, root }: Pick<Described, 'provider' | 'root'>): SessionOwner[] {
    return (root && this.around.registry.find(provider).sessionFiles?.owners(root)) || [];
  }

  async list({ limit, ...filters }: CommandParams<'history.list'>): Promise<OutsideSession[]> {
    const scope = await this.scopeOf(filters);
    const { since = 0, until = Number.POSITIVE_INFINITY } = scope;
    const all = await Promise.all([this.indexer.call('list', scope), this.listed.within(scope)]);
    const sessions = all
      .flat()
      .filter(({ updatedAt }) => updatedAt >= since && updatedAt <= until)
      .sort((a, b) => b.updatedAt - a.updatedAt);
    return sessions.slice(0, limit).map(this.describer(scope.roots));
  }

  async get(id: string): Promise<OutsideSession> {
    const session = await this.find(id);
    return this.describer([session])(session);
  }

  async search({ text, limit, ...filters }: CommandParams<'history.search'>): Promise<Hit[]> {
    const found = await this.indexer.call('search', { ...(await this.scopeOf(filters)), text, limit });
    return found.flatMap(({ seq, at, snippet, ...source }) => {
      if ('session' in source) {
        const { sessionId, provider, cwd, title } = source.session;
        return { sessionId, seq, snippet, provider, cwd, title, at };
      }
      const live = this.around.roster.get(source.agentId)?.record;
      const record = live ?? this.around.store.archivedAgents<AgentRecord>(source.agentId)[0]?.record;
      const { id, name, cwd, provider, sessions = [] } = record ?? {};
      const session = sessions.findLast(({ afterSeq = 0 }) => afterSeq < seq) ?? sessions[0];
      if (!(name && cwd && provider)) return [];
      return {
        agent: name,
        agentId: id,
        isArchived: live ? undefined : true,
        sessionId: session?.id ?? '',
        seq,
        snippet,
        provider: session?.provider ?? provider,
        cwd,
        title: name,
        at,
      };
    });
  }

  async find(id: string): Promise<Described> {
    const found = (await this.indexer.call('find', { id, roots: await this.roots() })) ?? (await this.listed.find(id));
    if (!found) throw new MusterError('not-found', `There is no session ${id}; \`muster history\` lists them.`);
    return found;
  }

  /** `details` has the output of each call, by its row, if that was asked for. */
  async read(
    source: Source,
    { before, from }: { before?: number; from?: number },
    withDetails = false,
  ): Promise<Stretch & { details: Map<number, string | undefined> }> {
    if ('session' in source) {
      if (!this.hasImages) this.around.store.files.remove(IMAGE_FOLDER);
      this.hasImages = true;
      const wanted = { session: await this.find(source.session), before, from, least: PAGE_ROWS, withDetails };
      const span = await this.indexer.call('read', { ...wanted, imageFolder: withDetails ? undefined : IMAGE_FOLDER });
      const hasLater = span.before < span.size && span.before > (from ?? -1) && (before ?? from) !== undefined;
      const details = new Map(span.rows.map(({ row, detail }) => [row.seq, detail]));
      return {
        rows: span.rows.map(({ row }) => row),
        from: span.from,
        before: span.before,
        hasEarlier: span.from > 0,
        hasLater,
        details,
      };
    }
    const { transcripts } = this.around.store;
    const { id } = this.around.work.archives.recordOf(source.agent);
    const { rows, hasEarlier } = transcripts.page(id, {
      before,
      after: from === undefined ? undefined : from - 1,
      limit: PAGE_ROWS,
    });
    const [first = 0, last = 0] = [rows[0]?.seq, rows.at(-1)?.seq];
    const details = new Map(withDetails ? rows.map(({ seq }) => [seq, transcripts.detail(id, seq)]) : []);
    return {
      rows,
      from: first,
      before: last + 1,
      hasEarlier,
      hasLater: last > 0 && last < transcripts.lastSeq(id),
      details,
    };
  }

  async detail(id: string, seq: number): Promise<string> {
    const { rows } = await this.indexer.call('read', {
      session: await this.find(id),
      from: seq,
      least: 1,
      withDetails: true,
    });
    return rows.find(({ row }) => row.seq === seq)?.detail ?? '';
  }

  /** Takes removed agents out of the index. If that fails, the next search does it. */
  prune(): void {
    if (existsSync(indexPath(this.around.home))) this.pruned = this.indexer.call('prune', {}).catch(() => {});
  }

  dispose(): void {
    this.indexer.close();
    this.mirrors.dispose();
  }

  private describer(roots: Pick<Described, 'provider' | 'root'>[]): (session: Described) => OutsideSession {
    const { worktrees } = this.around.work;
    const live = new Set(roots.flatMap((root) => this.ownersIn(root)).map(({ sessionId }) => sessionId));
    const workspaces = this.around.workspaces.list().sort((a, b) => b.path.length - a.path.length);
    return ({ file, root: _, ...session }) => ({
      ...session,
      live: live.has(session.sessionId),
      isArchived: file?.isArchived ?? false,
      isReadable: file !== undefined,
      parentId: file?.parentId,
      workspaceId:
        worktrees.around(session.cwd)?.workspaceId ??
        workspaces.find(({ path }) => isInside(path, session.cwd || '/'))?.id,
      mirror: this.mirrors.of(session.sessionId)?.record.name,
    });
  }

  private async scopeOf({ cwd, ...filters }: Filters): Promise<Scope> {
    const { workspaces, work, registry } = this.around;
    if (filters.provider) registry.find(filters.provider);
    const folder = cwd && (await realpath(cwd).catch(() => cwd));
    const inside = workspaces.list().flatMap(({ id, path }) => (folder && isInside(folder, path) ? id : []));
    const worktrees = work.worktrees
      .all()
      .flatMap(({ workspaceId, path }) => (inside.includes(workspaceId) ? path : []));
    return { ...filters, roots: await this.roots(), folders: folder ? [folder, ...worktrees] : undefined };
  }
}
