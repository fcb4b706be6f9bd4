import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../shared/errors';
import type { Settings } from '../../shared/settings';
import type { Keychain } from '../platform/keychain';
import { writePrivateJson } from '../platform/private-file';
import type { Environment } from '../platform/spawn';

const CIPHER = 'aes-256-gcm';

export const hasPlainVariables = ({ env }: Settings): boolean => Object.keys(env).length > 0;

/**
 * Encrypts an agent's extra variables, which often hold keys. The keychain does that where there is one. Elsewhere a
 * key in an owner-only file does, which still keeps them out of the database and its backups.
 */
export class Variables {
  private readonly keyPath: string;
  private readonly keychain: Keychain | undefined;

  constructor(home: string, keychain: Keychain | undefined) {
    this.keyPath = join(home, 'variables-key.json');
    this.keychain = keychain;
  }

  async seal(settings: Settings): Promise<Settings> {
    if (!hasPlainVariables(settings)) return settings;
    const text = JSON.stringify(settings.env);
    const inKeychain = await this.keychain?.seal(text).catch(() => undefined);
    return { ...settings, env: {}, sealedEnv: inKeychain ? `keychain:${inKeychain}` : `file:${this.encrypt(text)}` };
  }

  async open({ env, sealedEnv }: Settings): Promise<Environment> {
    if (!sealedEnv) return env;
    const [place, sealed = ''] = sealedEnv.split(':');
    if (place === 'keychain' && !this.keychain)
      throw new MusterError(
        'no-key',
        "This agent's variables are in the keychain, which only the app reaches; open it.",
      );
    try {
      return JSON.parse(
        place === 'keychain' && this.keychain ? await this.keychain.open(sealed) : this.decrypt(sealed),
      );
    } catch {
      const cause =
        place === 'keychain' ? 'the keychain is locked or has changed' : `${this.keyPath} is gone or has changed`;
      throw new MusterError('no-key', `This agent's variables cannot be read: ${cause}.`);
    }
  }

  private readKey(): Buffer {
    return Buffer.from(JSON.parse(readFileSync(this.keyPath, 'utf8')), 'base64');
  }

  private encrypt(text: string): string {
    if (!existsSync(this.keyPath)) writePrivateJson(this.keyPath, randomBytes(32).toString('base64'));
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.readKey(), nonce);
    const data = Buffer.concat([cipher.update(text), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), data]).toString('base64');
  }

  private decrypt(sealed: string): string {
    const bytes = Buffer.from(sealed, 'base64');
    const decipher = createDecipheriv(CIPHER, this.readKey(), bytes.subarray(0, 12)).setAuthTag(bytes.subarray(12, 28));
    return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString();
  }
}
