import { excerpt } from '../../../shared/util/text';
import { isInside } from '../../platform/real-paths';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import type { Workspaces } from '../../workspaces/workspaces';
import type { SearchScope, SessionInfo } from './protocol';

/** Listing starts each provider's CLI, which takes seconds, so the result is reused for this long. */
const CACHE_MS = 30_000;

interface ListedSessionsDeps {
  providers: Registry;
  installed: InstalledClis;
  workspaces: Workspaces;
  onRefreshed(): void;
}

/** The trusted workspaces' sessions with providers whose files Muster cannot read. Their CLIs list them. */
export class ListedSessions {
  private readonly deps: ListedSessionsDeps;
  private cached: SessionInfo[] = [];
  private refreshing: Promise<void> | undefined;
  private refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(deps: ListedSessionsDeps) {
    this.deps = deps;
  }

  async within({
    provider,
    folders,
    complete,
  }: Pick<SearchScope, 'provider' | 'folders' | 'complete'>): Promise<SessionInfo[]> {
    if (provider && !this.deps.providers.find(provider).listSessions) return [];
    if (complete || performance.now() - this.refreshedAt > CACHE_MS) this.refreshing ??= this.refresh();
    if (complete) await this.refreshing;
    return this.cached.filter(
      (session) =>
        (!provider || session.provider === provider) &&
        (!folders || folders.some((folder) => isInside(folder, session.cwd))),
    );
  }

  async find(id: string): Promise<SessionInfo | undefined> {
    const findCached = (): SessionInfo | undefined => this.cached.find(({ sessionId }) => sessionId === id);
    if (!findCached()) await this.within({ complete: true });
    return findCached();
  }

  private async refresh(): Promise<void> {
    const { providers, installed, workspaces, onRefreshed } = this.deps;
    const folders = workspaces.list().flatMap(({ path, trusted, problem }) => (trusted && !problem ? path : []));
    const lists = providers.all.map(async (provider) => {
      const { path } = provider.listSessions && folders.length > 0 ? await installed.probe(provider) : {};
      const sessions = path ? await provider.listSessions?.(path, (await installed.login()).env, folders) : [];
      return (sessions ?? []).map(({ id, title, ...rest }) => ({
        ...rest,
        provider: provider.info.id,
        sessionId: id,
        title: excerpt(title) || id,
      }));
    });
    const all = (await Promise.allSettled(lists)).flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
    this.cached = [...new Map(all.map((session) => [session.sessionId, session])).values()];
    this.refreshedAt = performance.now();
    this.refreshing = undefined;
    onRefreshed();
  }
}
