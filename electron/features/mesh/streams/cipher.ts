import { type ECDH, randomBytes } from 'node:crypto';
import { mayLook } from '../../../../shared/contract/mesh/access';
import { decrypt, encrypt } from '../../../platform/cipher';
import { parseJson } from '../../../platform/lines';
import type { PeerAccess } from '../access';
import type { Peers } from '../presence/peers';
import { newKeyPair, sharedKey } from './keys';
import type { Payload, PayloadInput } from './payloads';

/** Who may read a post, a task or a result: its addressees, and the hosts that may look at its workspace. */
export interface Audience {
  workspaceId?: string;
  addressees: string[];
}

interface PayloadCipherDeps {
  /** This host's name. */
  host: string;
  keyPair: ECDH;
  access: PeerAccess;
  peers: Peers;
}

/**
 * Every host reads the common stream, because the order of that one stream decides who gets a task. So a payload that
 * some host may not see is encrypted for the other hosts, with the public keys that they announce.
 */
export class PayloadCipher {
  private readonly deps: PayloadCipherDeps;

  constructor(deps: PayloadCipherDeps) {
    this.deps = deps;
  }

  /**
   * Returns undefined if the payload must go in the clear: every host may see it, or it is for a guest or a host of the
   * first release, which have no key.
   */
  encrypt(payload: object, { workspaceId, addressees }: Audience): PayloadInput<'sealed'> | undefined {
    const { access, peers } = this.deps;
    if (access.isVisibleToAll(workspaceId)) return undefined;
    const hosts = peers.hosts().sort();
    const readers = hosts.filter((peer) => addressees.includes(peer) || mayLook(access.of(peer), workspaceId));
    const mustRead = readers.length === hosts.length ? [...readers, ...addressees] : addressees;
    if (mustRead.some((peer) => !peers.publicKeyOf(peer))) return undefined;

    const [bodyKey, sender] = [randomBytes(32), newKeyPair()];
    const keys = readers.flatMap((peer) => {
      const publicKey = peers.publicKeyOf(peer);
      return publicKey ? [[peer, encrypt(sharedKey(sender, publicKey), bodyKey)]] : [];
    });
    return {
      publicKey: sender.getPublicKey('base64'),
      keys: Object.fromEntries(keys),
      body: encrypt(bodyKey, Buffer.from(JSON.stringify(payload))),
    };
  }

  /** Returns undefined if it was not encrypted for this host. */
  decrypt({ publicKey, keys, body }: Payload<'sealed'>): unknown {
    const { keyPair, host } = this.deps;
    try {
      const bodyKey = decrypt(sharedKey(keyPair, publicKey), keys[host] ?? '');
      return parseJson(decrypt(bodyKey, body).toString());
    } catch {
      return undefined;
    }
  }
}
