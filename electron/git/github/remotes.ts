// Which repository on GitHub each of git's remotes stands for.
import { capture } from '../../platform/spawn';
import type { Git } from '../run';

const SSH_TIMEOUT_MS = 10_000;

const URL_FORM = /^(?<prefix>(?<scheme>[a-z+]+):\/\/(?:[^/]*@)?(?<host>\w[\w.-]*)(?::\d+)?\/)(?<path>.+)/;
const SCP_FORM = /^(?<prefix>(?:[^/@]*@)?(?<host>\w[\w.-]*):)(?<path>.+)/;

export interface Address {
  /** `owner/name` in lower case. It may be a name that the repository had earlier. */
  repository: string;
  /** The part of the address before the repository. With another repository after it, git uses the same login. */
  prefix: string;
}

/** `fetch` and `push` are absent where that address is not on the GitHub host. */
export interface Remote {
  /** The remote's name, or an address, which git accepts wherever it accepts a remote. */
  name: string;
  fetch?: Address;
  push?: Address;
}

/** Reads remotes for one GitHub host. */
export class RemoteReader {
  private readonly git: Git;
  private readonly host: string;
  private readonly sshHosts = new Map<string, Promise<string>>();

  constructor(git: Git, host: string) {
    this.git = git;
    this.host = host;
  }

  async list(): Promise<Remote[]> {
    const remotes = new Map<string, Remote>();
    for (const line of (await this.git.text(['remote', '-v'])).split('\n')) {
      const [, name, url = '', use] = /^(\S+)\t(.*) \((fetch|push)\)/.exec(line) ?? [];
      if (!name) continue;
      const remote = remotes.get(name) ?? { name };
      remote[use === 'fetch' ? 'fetch' : 'push'] ??= await this.parse(url);
      remotes.set(name, remote);
    }
    return [...remotes.values()];
  }

  /** For a setting that holds an address in place of a remote's name. */
  async at(url: string): Promise<Remote> {
    const address = await this.parse(url);
    return { name: url, fetch: address, push: address };
  }

  private async parse(url: string): Promise<Address | undefined> {
    const { prefix, scheme = 'ssh', host, path = '' } = (URL_FORM.exec(url) ?? SCP_FORM.exec(url))?.groups ?? {};
    const repository = /^\/?([\w.-]+\/[\w.-]+?)(\.git)?\/?$/.exec(path)?.[1]?.toLowerCase();
    if (!prefix || !host || !repository) return undefined;
    const isOnHost = this.isHost(host) || (scheme.includes('ssh') && this.isHost(await this.resolveSshAlias(host)));
    return isOnHost ? { repository, prefix } : undefined;
  }

  private isHost(name: string): boolean {
    return [this.host, `www.${this.host}`, `ssh.${this.host}`].includes(name.toLowerCase());
  }

  /** A user with two accounts gives the host another name in their ssh configuration. */
  private resolveSshAlias(alias: string): Promise<string> {
    const { cwd, env } = this.git;
    const host =
      this.sshHosts.get(alias) ??
      capture('ssh', ['-G', alias], { cwd, env, timeoutMs: SSH_TIMEOUT_MS }).then(
        ({ stdout }) => /^hostname (.+)/m.exec(stdout)?.[1] ?? alias,
      );
    this.sshHosts.set(alias, host);
    return host;
  }
}

/** A remote's name or address for use in a message, without any token that the address holds. */
export const shownRemote = (remote: string): string => remote.replace(/^(https?:\/\/)[^/]*@/, '$1');
