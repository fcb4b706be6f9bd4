// What Muster must know of the user's own Codex configuration.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { exemptLoopback } from '../../platform/login-environment';
import type { Environment } from '../../platform/spawn';
import { optionalText } from '../kit/schemas';
import { mergeTables } from '../kit/tables';
import { codexHome, readProfile } from './settings';

const table = z.record(z.string(), z.unknown()).catch({});

export const permissionsSchema = z.object({
  default_permissions: optionalText,
  permissions: z.record(z.string(), z.object({ extends: optionalText, filesystem: table, network: table })).catch({}),
});

const configSchema = permissionsSchema.extend({
  developer_instructions: optionalText,
  tui: z
    .object({ keymap: z.record(z.string(), table) })
    .optional()
    .catch(undefined),
});
export type UserConfig = z.output<typeof configSchema>;

export const configPath = (env: Environment): string => join(codexHome(env), 'config.toml');

/** `reply` is that of `config/read`, which has every layer but the profile. Without it, the user's own file is read. */
export async function userConfig(
  reply: unknown,
  { configPath: path, profilePath }: { configPath?: string; profilePath?: string },
): Promise<UserConfig> {
  const resolved =
    z.object({ config: table }).safeParse(reply).data?.config ?? (await readProfile(path).catch(() => ({})));
  return configSchema.parse(mergeTables(resolved, await readProfile(profilePath)));
}

export interface ProxySetup {
  /** Codex's `.env` names a proxy or its exceptions. That file overrides the environment that Codex is given. */
  isInDotenv: boolean;
  /** The environment, with loopback exempt from that proxy. */
  env: Environment;
}

export async function readProxySetup(env: Environment): Promise<ProxySetup> {
  const dotenv = await readFile(join(codexHome(env), '.env'), 'utf8').catch(() => '');
  const isInDotenv = /^\s*(export\s+)?(https?|all|no)_proxy\s*=/im.test(dotenv);
  return { isInDotenv, env: isInDotenv ? exemptLoopback(env, ['127.0.0.1', 'localhost', '::1']) : env };
}
