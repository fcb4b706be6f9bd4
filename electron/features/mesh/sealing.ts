import { createECDH, type ECDH, hash, randomBytes } from 'node:crypto';
import { isRemote } from '../../../shared/contract/address';
import { accessOf, mayLook } from '../../../shared/contract/mesh/access';
import { decrypt, encrypt } from '../../platform/cipher';
import { parseJson } from '../../platform/lines';
import type { Member } from './member';
import { CURVE, type Draft, type Payload } from './payloads';

const STORED_AS = 'mesh key';

/** Who a post, a task or a result is for, besides the hosts that may look at its workspace. */
export interface Audience {
  workspaceId?: string;
  addressees: string[];
}

const sharedKey = (own: ECDH, other: string): Buffer => hash('sha256', own.computeSecret(other, 'base64'), 'buffer');

/**
 * Every host reads the common stream, whose one order decides who has a task. So what some host may not see is
 * encrypted there for the others, with the public keys that they announce.
 */
export class Sealing {
  readonly publicKey: string;
  private readonly member: Member;
  private readonly own = createECDH(CURVE);

  constructor(member: Member) {
    this.member = member;
    const stored = member.store.values('team_state')[STORED_AS] as string | undefined;
    if (stored) this.own.setPrivateKey(stored, 'base64');
    else {
      this.own.generateKeys();
      member.store.saveValue('team_state', STORED_AS, this.own.getPrivateKey('base64'));
    }
    this.publicKey = this.own.getPublicKey('base64');
  }

  /** Nothing if it goes in the clear: no host is kept from it, or it is for a guest or an older host, which has no key. */
  seal(payload: object, { workspaceId, addressees }: Audience): Draft<'sealed'> | undefined {
    const { peers, mesh } = this.member;
    if (mesh.gate.showsAll(workspaceId)) return undefined;
    const hosts = peers.list().flatMap(({ name }) => (isRemote(name) ? [] : name));
    const readers = hosts.filter(
      (name) => addressees.includes(name) || mayLook(accessOf(mesh.gate.all, name), workspaceId),
    );
    const needed = readers.length === hosts.length ? [...readers, ...addressees] : addressees;
    if (needed.some((peer) => !peers.publicKeyOf(peer))) return undefined;

    const [key, sender] = [randomBytes(32), createECDH(CURVE)];
    const publicKey = sender.generateKeys('base64');
    const keys = readers.flatMap((peer) => {
      const its = peers.publicKeyOf(peer);
      return its ? [[peer, encrypt(sharedKey(sender, its), key)]] : [];
    });
    return { publicKey, keys: Object.fromEntries(keys), body: encrypt(key, Buffer.from(JSON.stringify(payload))) };
  }

  /** Nothing if it is not for this host. */
  open({ publicKey, keys, body }: Payload<'sealed'>): unknown {
    try {
      const key = decrypt(sharedKey(this.own, publicKey), keys[this.member.name] ?? '');
      return parseJson(decrypt(key, body).toString());
    } catch {
      return undefined;
    }
  }
}
