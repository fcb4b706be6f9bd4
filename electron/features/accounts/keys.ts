import { MusterError } from '../../../shared/contract/errors';
import type { Keychain } from '../../platform/keychain';
import type { InstalledClis } from '../../providers/installed';
import type { StoredAccount } from './account-store';

/** An account's key is either encrypted through the keychain, or read from a variable at each launch. */
export class AccountKeys {
  private readonly keychain: Keychain | undefined;
  private readonly installed: InstalledClis;

  constructor(keychain: Keychain | undefined, installed: InstalledClis) {
    this.keychain = keychain;
    this.installed = installed;
  }

  async encrypt(key: string): Promise<string> {
    return this.requireKeychain('A key can be stored').encrypt(key);
  }

  async read({ name, sealedKey, keyVariable }: StoredAccount): Promise<string | undefined> {
    if (sealedKey) return this.requireKeychain(`The key of the account ${name} can be read`).decrypt(sealedKey);
    if (!keyVariable) return undefined;
    const { installed } = this;
    // The user may have added it to the shell's start-up files since they were last read.
    if (!(await installed.login()).env[keyVariable]) installed.forget();
    const key = (await installed.login()).env[keyVariable];
    if (key) return key;
    throw new MusterError(
      'no-key',
      `The account ${name} takes its key from ${keyVariable}, which neither the host nor your login shell has set.`,
    );
  }

  private requireKeychain(action: string): Keychain {
    if (this.keychain) return this.keychain;
    throw new MusterError(
      'no-key',
      `${action} only while the app is open, because the keychain needs the app. Open the app, or name a variable that holds the key.`,
    );
  }
}
