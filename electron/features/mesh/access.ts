import { z } from 'zod';
import { isRemote } from '../../../shared/contract/address';
import type { CommandParams } from '../../../shared/contract/command';
import { ANY_PEER, accessOf, DEFAULT_ACCESS, mayLook } from '../../../shared/contract/mesh/access';
import { PEER_PERMISSIONS } from '../../../shared/contract/mesh/permissions';
import { type Access, accessSchema } from '../../../shared/contract/mesh/schemas';
import { StagedMap } from '../../store/staged';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';

/**
 * Replaces a record that cannot be read, which may have been narrower than the default. Its workspaces and its mode are
 * the narrowest too, because a later `mesh allow` keeps them unless it gives new ones.
 */
const NO_ACCESS: Access = { may: [], workspaces: [], mode: 'plan' };

type AccessChange = NonNullable<CommandParams<'mesh.allow'>['access']>;

/** Any permission includes `look`. */
function changed(before: Access, wanted: AccessChange): Access {
  const { mode = before.mode, workspaces = before.workspaces } = wanted;
  const may = PEER_PERMISSIONS.filter((each) => wanted.may.includes(each) || (each === 'look' && wanted.may.length));
  return { may, mode, ...(workspaces && { workspaces }) };
}

/** What this host lets each peer do, and how ssh reaches each. Only this host's user changes these. */
export class PeerAccess {
  readonly sshDestinations: Values<string>;
  private readonly byPeer: StagedMap<string, Access>;
  private readonly onChange: () => void;

  /** `onChange` is called after each `set` has been committed. */
  constructor(store: Store, onChange: () => void) {
    this.onChange = () => store.db.afterCommit(onChange);
    const table = store.table({ table: 'mesh_access', schema: accessSchema, subject: 'the access of the peer' });
    this.sshDestinations = store.table({ table: 'mesh_ssh', schema: z.string(), subject: 'the ssh destination of' });
    const peers = store.db.all<{ key: string }>('SELECT key FROM mesh_access ORDER BY rowid');
    this.byPeer = new StagedMap(
      store.db,
      peers.map(({ key }) => [key, table.get(key) ?? NO_ACCESS]),
      (peer, access) => (access ? table.set(peer, access) : table.delete(peer)),
    );
  }

  /** By peer, and under `*` for the peers that have no entry. */
  get all(): Record<string, Access> {
    return Object.fromEntries(this.byPeer.entries());
  }

  of(peer: string): Access {
    return accessOf(this.all, peer);
  }

  /** Null removes the peer's entry. */
  set(peer: string, wanted: AccessChange | null): void {
    if (wanted) this.byPeer.set(peer, changed(this.byPeer.get(peer) ?? DEFAULT_ACCESS, wanted));
    else this.byPeer.delete(peer);
    this.onChange();
  }

  /** For a revoked member, because another may be invited under its name. */
  delete(peer: string): void {
    this.set(peer, null);
    this.sshDestinations.delete(peer);
  }

  /** Whether every host, including one that joins later, may look at the workspace. Without one, at all workspaces. */
  isVisibleToAll(workspaceId?: string): boolean {
    const { all } = this;
    const hosts = [ANY_PEER, ...Object.keys(all).filter((peer) => !isRemote(peer))];
    return hosts.every((peer) => mayLook(accessOf(all, peer), workspaceId));
  }
}
