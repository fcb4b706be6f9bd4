import { excerpt } from '../../../shared/util/text';
import { isInside } from '../../platform/real-paths';
import type { Surroundings } from './history';
import type { Described, Scope } from './protocol';

/** Asking means starting the agent, which takes seconds. */
const FRESH_MS = 30_000;

/** The sessions of providers that keep no files that Muster can read, in the trusted workspaces. */
export class ListedSessions {
  private readonly around: Surroundings;
  private known: Described[] = [];
  private asking: Promise<void> | undefined;
  private askedAt = Number.NEGATIVE_INFINITY;

  constructor(around: Surroundings) {
    this.around = around;
  }

  async within({
    provider,
    folders,
    complete,
  }: Pick<Scope, 'provider' | 'folders' | 'complete'>): Promise<Described[]> {
    const { roster, store, registry } = this.around;
    if (provider && !registry.find(provider).listSessions) return [];
    if (complete || performance.now() - this.askedAt > FRESH_MS) this.asking ??= this.ask();
    if (complete) await this.asking;
    const own = new Set(roster.all().flatMap(({ record }) => record.sessions.map(({ id }) => id)));
    return this.known.filter(
      (session) =>
        (!provider || session.provider === provider) &&
        (!folders || folders.some((folder) => isInside(folder, session.cwd))) &&
        !own.has(session.sessionId) &&
        !store.isForgotten(session.sessionId),
    );
  }

  async find(id: string): Promise<Described | undefined> {
    const known = (): Described | undefined => this.known.find(({ sessionId }) => sessionId === id);
    if (!known()) await this.within({ complete: true });
    return known();
  }

  private async ask(): Promise<void> {
    const { registry, installed, workspaces, publish } = this.around;
    const folders = workspaces.list().flatMap(({ path, trusted, problem }) => (trusted && !problem ? path : []));
    const lists = registry.all.map(async (provider) => {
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
    this.known = [...new Map(all.map((session) => [session.sessionId, session])).values()];
    this.askedAt = performance.now();
    this.asking = undefined;
    publish({ type: 'indexing', indexing: { doneBytes: 0, totalBytes: 0 } });
  }
}
