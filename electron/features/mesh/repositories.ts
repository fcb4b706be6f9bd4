import { hash } from 'node:crypto';
import type { Scope } from '../../../shared/contract/teams/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { usableFolder } from '../../workspaces/folder';
import type { Member } from './member';

const STORED = 'repository ';
const REMOTE = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?|(?:[^/@]*@)?([^/:]+):)\/*(.+?)(?:\.git)?\/*$/;

/** The same for the ssh and the https address of a repository. A path names nothing that another machine knows. */
export function remoteName(url: string): string | undefined {
  const [, host, sshHost, path] = url.startsWith('file:') ? [] : (REMOTE.exec(url) ?? []);
  return path && `${host ?? sshHost}/${path}`.toLowerCase();
}

/**
 * How hosts tell that two workspaces are one repository: they share a key. A fork shares the first commit, and a shallow
 * clone the address of `origin`. A folder with neither goes by its name.
 */
export class Repositories {
  /** Resolves once every trusted workspace has its keys. */
  loaded: Promise<unknown> = Promise.resolve();
  private readonly member: Member;
  /** They are stored too, for a turn that ended while no host ran. */
  private readonly keys = new Map<string, string[]>();
  /** The workspaces that have been read since this host started, but for those with no commit yet. */
  private readonly settled = new Set<string>();

  constructor(member: Member) {
    this.member = member;
    for (const [key, keys] of Object.entries(member.store.values('team_state')))
      if (key.startsWith(STORED)) this.keys.set(key.slice(STORED.length), keys as string[]);
  }

  of(workspaceId: string): string[] {
    return this.keys.get(workspaceId) ?? [];
  }

  /** A scope as other hosts can know it. Nothing stands for all workspaces. */
  ofScope({ workspaceId, repository }: Scope): string[] | undefined {
    return workspaceId ? this.of(workspaceId) : repository;
  }

  refresh(): void {
    const due = this.member.mesh.around.workspaces.list().filter(({ id, trusted }) => trusted && !this.settled.has(id));
    const reading = due.map(async (workspace) => this.save(workspace.id, await this.read(workspace)));
    // A folder that cannot be read keeps the keys that it had.
    this.loaded = Promise.allSettled([this.loaded, ...reading]).then(() => {});
  }

  private async read({ id, path, name }: Workspace): Promise<string[]> {
    const git = await this.member.mesh.around.work.checkouts.git(await usableFolder(path));
    const ask = (...args: string[]): Promise<string> => git.text(args).catch(() => '');
    const [root, origin] = await Promise.all([
      ask('rev-list', '--first-parent', '--max-parents=0', 'HEAD', '--'),
      ask('remote', 'get-url', 'origin'),
    ]);
    if (root) this.settled.add(id);
    const known = [root, remoteName(origin)].flatMap((key) => key || []);
    return (known.length > 0 ? known : [`folder ${name}`]).map((key) => hash('sha256', key).slice(0, 32));
  }

  private save(workspaceId: string, keys: string[]): void {
    const { store, announcer, teams, isDisposed } = this.member;
    if (isDisposed || keys.join() === this.of(workspaceId).join()) return;
    store.saveValue('team_state', STORED + workspaceId, keys);
    this.keys.set(workspaceId, keys);
    announcer.settingsChanged();
    teams.board.dispatch();
  }
}
