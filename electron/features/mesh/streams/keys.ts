// The key pairs with which hosts encrypt for each other. All keys are in base64.
import { createECDH, ECDH, hash } from 'node:crypto';
import { z } from 'zod';
import type { Store } from '../../../store/store';

const CURVE = 'prime256v1';

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

export const isPublicKey = (text: string): boolean =>
  text !== '' && succeeds(() => ECDH.convertKey(text, CURVE, 'base64'));

const privateKeySchema = z.string().refine((text) => succeeds(() => createECDH(CURVE).setPrivateKey(text, 'base64')));

export function newKeyPair(): ECDH {
  const pair = createECDH(CURVE);
  pair.generateKeys();
  return pair;
}

/** Creates and stores a pair if none can be read. Peers learn the new public key from this host's next presence. */
export function loadHostKeyPair(store: Store): ECDH {
  const subject = "this host's encryption key for the mesh";
  const table = store.table({ table: 'team_state', prefix: 'mesh key', schema: privateKeySchema, subject });
  const stored = table.get('');
  const pair = newKeyPair();
  if (stored) pair.setPrivateKey(stored, 'base64');
  else table.set('', pair.getPrivateKey('base64'));
  return pair;
}

export const sharedKey = (own: ECDH, otherPublicKey: string): Buffer =>
  hash('sha256', own.computeSecret(otherPublicKey, 'base64'), 'buffer');
