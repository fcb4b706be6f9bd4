import { at, isRemote } from '../../../../shared/contract/address';
import type { Agent } from '../../../../shared/contract/agents/schemas';
import type { PeerWorkspace } from '../../../../shared/contract/mesh/schemas';
import type { Scope } from '../../../../shared/contract/teams/schemas';
import { isWider } from '../../teams/inheritance';
import { isSameRepository } from '../../teams/scopes';
import type { PeerCache } from '../presence/peer-cache';
import type { RepositoryKeys } from '../repositories';

/** The address of a peer's agent or user. A guest has only one address, its own. */
export const addressOf = (peer: string, local: string): string => (isRemote(peer) ? peer : at(local, peer));

/** An agent of another member that a post or a task could go to. */
export interface Recipient {
  peer: string;
  /** As `name@host`. */
  name: string;
  workspace?: PeerWorkspace;
  /** Its host lets this host send to it. */
  isAllowed: boolean;
}

export class Recipients {
  private readonly cache: PeerCache;
  private readonly repositories: RepositoryKeys;

  constructor(cache: PeerCache, repositories: RepositoryKeys) {
    this.cache = cache;
    this.repositories = repositories;
  }

  /** The matching agents within the scope, including those of offline hosts. */
  find(scope: Scope, matches: (agent: Agent) => boolean): Recipient[] {
    const wanted = this.repositories.ofScope(scope);
    return this.cache.entries().flatMap(([peer, { agents, access, workspaces }]) =>
      Object.values(agents)
        .filter(matches)
        .flatMap(({ name, workspaceId, team, mode = 'ask' }) => {
          const workspace = workspaces.find(({ id }) => id === workspaceId);
          // A guest and a host of the first release name no repository, so they are within every scope.
          const repository = team?.allWorkspaces ? undefined : workspace?.repository;
          if (wanted && repository && !isSameRepository(wanted, repository)) return [];
          const isAllowed =
            access.may.includes('send') &&
            !isWider(mode, access.mode) &&
            (access.workspaces?.includes(workspaceId) ?? true);
          return { peer, name: addressOf(peer, name), workspace, isAllowed };
        }),
    );
  }
}
