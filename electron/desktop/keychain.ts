import { app, safeStorage } from 'electron';
import { MusterError } from '../../shared/contract/errors';
import type { Keychain } from '../platform/keychain';

async function requireKeychain(): Promise<void> {
  await app.whenReady();
  // With no keyring, Linux would use a password that everybody knows.
  const isInsecure = process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text';
  if (isInsecure || !safeStorage.isEncryptionAvailable())
    throw new MusterError(
      'no-key',
      'This desktop has no keychain that Muster can use; unlock or install one, or name a variable that has the key.',
    );
}

export const keychain: Keychain = {
  async encrypt(key) {
    await requireKeychain();
    return safeStorage.encryptString(key).toString('base64');
  },
  async decrypt(sealed) {
    await requireKeychain();
    try {
      return safeStorage.decryptString(Buffer.from(sealed, 'base64'));
    } catch {
      throw new MusterError('no-key', "The keychain no longer opens this account's key; enter the key again.");
    }
  },
};
