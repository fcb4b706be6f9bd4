import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { decrypt, encrypt } from '../platform/cipher';
import type { Keychain } from '../platform/keychain';
import { writePrivateJson } from '../platform/private-file';
import type { Environment } from '../platform/spawn';
import type { AgentStore } from './agent-store';
import type { ArchivedAgents } from './archived';

type Sealable = Pick<Settings, 'env' | 'sealedEnv'>;

const hasPlainVariables = ({ env }: Sealable): boolean => Object.keys(env).length > 0;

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

  async seal<Given extends Sealable>(settings: Given): Promise<Given> {
    if (!hasPlainVariables(settings)) return settings;
    const text = JSON.stringify(settings.env);
    const inKeychain = await this.keychain?.encrypt(text).catch(() => undefined);
    return { ...settings, env: {}, sealedEnv: inKeychain ? `keychain:${inKeychain}` : `file:${this.encrypt(text)}` };
  }

  async open({ env, sealedEnv }: Sealable): Promise<Environment> {
    if (!sealedEnv) return env;
    const [place, sealed = ''] = sealedEnv.split(':');
    if (place === 'keychain' && !this.keychain)
      throw new MusterError(
        'no-key',
        "This agent's variables are in the keychain, which only the app reaches; open it.",
      );
    try {
      return JSON.parse(
        place === 'keychain' && this.keychain
          ? await this.keychain.decrypt(sealed)
          : decrypt(this.readKey(), sealed).toString(),
      );
    } catch {
      const cause =
        place === 'keychain' ? 'the keychain is locked or has changed' : `${this.keyPath} is gone or has changed`;
      throw new MusterError('no-key', `This agent's variables cannot be read: ${cause}.`);
    }
  }

  /** Database version 5 has them in the clear. The keychain is asynchronous, so no migration can do this. */
  async sealStored(stores: AgentStore[], archived: ArchivedAgents): Promise<void> {
    for (const store of stores.filter(({ record }) => hasPlainVariables(record.settings))) {
      const { env, sealedEnv } = await this.seal(store.record.settings);
      store.set({ settings: { ...store.record.settings, env, sealedEnv } });
    }
    for (const { record } of archived.all().filter(({ record }) => hasPlainVariables(record.settings)))
      archived.update(record.id, { settings: await this.seal(record.settings) });
  }

  private readKey(): Buffer {
    return Buffer.from(JSON.parse(readFileSync(this.keyPath, 'utf8')), 'base64');
  }

  private encrypt(text: string): string {
    if (!existsSync(this.keyPath)) writePrivateJson(this.keyPath, randomBytes(32).toString('base64'));
    return encrypt(this.readKey(), Buffer.from(text));
  }
}
