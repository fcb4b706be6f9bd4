import type { Registry } from '../../providers/registry';
import type { SessionFiles, SessionOwner } from '../../providers/session-files';
import type { Accounts } from '../accounts/accounts';
import type { AccountEnvironments } from '../accounts/environments';
import type { SessionInfo, SessionRoot } from './protocol';

interface SessionRootsDeps {
  accounts: Accounts;
  accountEnvironments: AccountEnvironments;
  providers: Registry;
}

/** The folders in which providers keep their sessions. */
export class SessionRoots {
  private readonly deps: SessionRootsDeps;

  constructor(deps: SessionRootsDeps) {
    this.deps = deps;
  }

  /** One for each provider's own login, and one for each separate login. */
  async all(): Promise<SessionRoot[]> {
    const { accounts, accountEnvironments, providers } = this.deps;
    const roots = new Map<string, SessionRoot>();
    for (const { provider: id, name, kind, folder } of accounts.list()) {
      const provider = providers.find(id);
      if (!provider.sessionFiles || !(kind === 'default' || folder)) continue;
      const root = provider.sessionFiles.rootOf(await accountEnvironments.forFiles(provider, name));
      if (root && !roots.has(root)) roots.set(root, { provider: id, root, account: folder && name });
    }
    return [...roots.values()];
  }

  /** For a provider that has a root. */
  filesOf(provider: string): SessionFiles {
    return this.deps.providers.find(provider).sessionFiles as SessionFiles;
  }

  /** The processes that have one of the root's sessions open. */
  ownersIn({ provider, root }: Pick<SessionInfo, 'provider' | 'root'>): SessionOwner[] {
    return root ? this.filesOf(provider).owners(root) : [];
  }
}
