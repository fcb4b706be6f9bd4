import { hash } from 'node:crypto';
import { z } from 'zod';
import type { PeerWorkspace } from '../../../shared/contract/mesh/schemas';
import type { Scope } from '../../../shared/contract/teams/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { Checkouts } from '../../git/checkouts';
import type { StagedMap } from '../../store/staged';
import type { Store } from '../../store/store';
import { usableFolder } from '../../workspaces/folder';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Link } from './link';

const REMOTE = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?|(?:[^/@]*@)?([^/:]+):)\/*(.+?)(?:\.git)?\/*$/;

/** The same for a repository's ssh and https addresses. Undefined for a path, which means nothing on another machine. */
export function remoteName(url: string): string | undefined {
  const [, host, sshHost, path] = url.startsWith('file:') ? [] : (REMOTE.exec(url) ?? []);
  return path && `${host ?? sshHost}/${path}`.toLowerCase();
}

interface RepositoryKeysDeps {
  store: Store;
  workspaces: Workspaces;
  checkouts: Checkouts;
  link: Link;
}

/**
 * Workspaces on two hosts are the same repository if they share a key. A fork shares the first commit, and a shallow
 * clone shares the address of `origin`. A folder with neither is identified by its name.
 */
export class RepositoryKeys {
  /** Resolves once every trusted workspace has its keys. */
  loaded: Promise<unknown> = Promise.resolve();
  onChanged: () => void = () => {};
  private readonly deps: RepositoryKeysDeps;
  /** Stored, because recovery needs them at once for a turn that ended while no host ran. */
  private readonly byWorkspace: StagedMap<string, string[]>;
  /** The workspaces that need not be read again while this host runs. One with no commit yet is not among them. */
  private readonly finished = new Set<string>();

  constructor(deps: RepositoryKeysDeps) {
    this.deps = deps;
    const subject = 'the repository keys of the workspace';
    this.byWorkspace = deps.store
      .table({ table: 'team_state', prefix: 'repository ', schema: z.array(z.string()), subject })
      .load();
  }

  of(workspaceId: string): string[] {
    return this.byWorkspace.get(workspaceId) ?? [];
  }

  /** The keys by which other hosts recognize a scope. Undefined means all workspaces. */
  ofScope({ workspaceId, repository }: Scope): string[] | undefined {
    return workspaceId ? this.of(workspaceId) : repository;
  }

  /** As peers are told of them. */
  trustedWorkspaces(): PeerWorkspace[] {
    const all = this.deps.workspaces.list().filter(({ trusted }) => trusted);
    return all.map(({ id, name, path, branch }) => ({ id, name, path, branch, repository: this.of(id) }));
  }

  refresh(): void {
    const due = this.deps.workspaces.list().filter(({ id, trusted }) => trusted && !this.finished.has(id));
    const reading = due.map(async (workspace) => this.save(workspace.id, await this.read(workspace)));
    // A folder that cannot be read keeps the keys that it had.
    this.loaded = Promise.allSettled([this.loaded, ...reading]).then(() => {});
  }

  private async read({ id, path, name }: Workspace): Promise<string[]> {
    const git = await this.deps.checkouts.git(await usableFolder(path));
    const output = (...args: string[]): Promise<string> => git.text(args).catch(() => '');
    const [root, origin] = await Promise.all([
      output('rev-list', '--first-parent', '--max-parents=0', 'HEAD', '--'),
      output('remote', 'get-url', 'origin'),
    ]);
    if (root) this.finished.add(id);
    const known = [root, remoteName(origin)].flatMap((key) => key || []);
    return (known.length > 0 ? known : [`folder ${name}`]).map((key) => hash('sha256', key).slice(0, 32));
  }

  private save(workspaceId: string, keys: string[]): void {
    if (this.deps.link.isClosed || keys.join() === this.of(workspaceId).join()) return;
    this.byWorkspace.set(workspaceId, keys);
    this.onChanged();
  }
}
