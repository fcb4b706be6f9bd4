// What Muster must know of the user's own Codex configuration.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { exemptLoopback } from '../../platform/login-environment';
import type { Environment } from '../../platform/spawn';
import { codexHome, readProfile } from './settings';
import { mergeTables } from './tables';

const table = z.record(z.string(), z.unknown()).catch({});
const text = z.string().optional().catch(undefined);

const configSchema = z.object({
  developer_instructions: text,
  default_permissions: text,
  permissions: z.record(z.string(), z.object({ extends: text, filesystem: table, network: table })).catch({}),
  tui: z
    .object({ keymap: z.record(z.string(), table) })
    .optional()
    .catch(undefined),
});
export type UserConfig = z.output<typeof configSchema>;

export const configPath = (env: Environment): string => join(codexHome(env), 'config.toml');

/** Takes the reply to `config/read`, which has every layer but the profile. Without one, the user's own file has to do. */
export async function userConfig(
  reply: unknown,
  { configPath: path, profilePath }: { configPath?: string; profilePath?: string },
): Promise<UserConfig> {
  const resolved =
    z.object({ config: table }).safeParse(reply).data?.config ?? (await readProfile(path).catch(() => ({})));
  return configSchema.parse(mergeTables(resolved, await readProfile(profilePath)));
}

/** Whether Codex's `.env` names a proxy or its exceptions. That file overrides the environment that Codex is given. */
export async function hasProxyInDotenv(env: Environment): Promise<boolean> {
  const text = await readFile(join(codexHome(env), '.env'), 'utf8').catch(() => '');
  return /^\s*(export\s+)?(https?|all|no)_proxy\s*=/im.test(text);
}

/** The environment with loopback exempt from a proxy that only Codex's `.env` names. */
export async function withLoopbackExempt(env: Environment): Promise<Environment> {
  return (await hasProxyInDotenv(env)) ? exemptLoopback(env, ['127.0.0.1', 'localhost', '::1']) : env;
}
