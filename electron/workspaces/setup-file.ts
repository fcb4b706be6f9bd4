import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { SCRIPTS } from '../../shared/contract/jobs/constants';
import type { SetupFile } from '../../shared/contract/worktrees/schemas';
import { fields, parseYaml, readTextFile } from '../platform/yaml';

const lines = z.union([z.string(), z.array(z.string())], 'must be a text or a list of texts').transform((value) =>
  [value]
    .flat()
    .map((line) => line.trim())
    .filter(Boolean),
);
/** Each command of a list runs only if the one before it passed. */
const command = lines
  .transform((all) => (all.length > 1 ? all.map((one) => `{ ${one}\n}`).join(' && ') : all[0]))
  .optional();
const staysInside = (path: string): boolean => !isAbsolute(path) && !/(^|[/{,])(\.\.|~)([/},]|$)/.test(path);

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const MAX_TIMEOUT_MS = 24 * 3_600_000;
/** A number alone is minutes. */
const duration = z
  .string()
  .transform((text) => {
    const [, amount, unit = 'm'] =
      /^(\d*\.?\d+) *(?:(s|m|h)(?:ec(?:ond)?s?|in(?:ute)?s?|ours?|rs?)?)?$/i.exec(text.trim()) ?? [];
    return Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0) || 0;
  })
  .refine((ms) => ms >= 1000 && ms <= MAX_TIMEOUT_MS, 'must be a time from 1s to 24h, such as 45m');

const fileSchema = fields({
  copy: lines.refine((paths) => paths.every(staysInside), 'must name files inside the workspace').default([]),
  ...(Object.fromEntries(SCRIPTS.map((script) => [script, command])) as Record<
    (typeof SCRIPTS)[number],
    typeof command
  >),
  timeout: duration.optional(),
}).transform(({ timeout, ...file }): SetupFile => ({ ...file, ...(timeout && { timeoutMs: timeout }) }));

/** By lockfile: how to install, and how to run one of package.json's scripts or else the tests. */
const TOOLS: Record<string, { setup: string; script?: string; check?: string }> = {
  'pnpm-lock.yaml': { setup: 'pnpm install --frozen-lockfile', script: 'pnpm run' },
  'yarn.lock': { setup: 'yarn install --frozen-lockfile', script: 'yarn run' },
  'bun.lock': { setup: 'bun install --frozen-lockfile', script: 'bun run' },
  'bun.lockb': { setup: 'bun install --frozen-lockfile', script: 'bun run' },
  'package-lock.json': { setup: 'npm ci', script: 'npm run' },
  'uv.lock': { setup: 'uv sync --locked', check: 'uv run pytest' },
  'poetry.lock': { setup: 'poetry install', check: 'poetry run pytest' },
  'Cargo.lock': { setup: 'cargo fetch --locked', check: 'cargo test' },
  'go.sum': { setup: 'go mod download', check: 'go test ./...' },
  'Gemfile.lock': { setup: 'bundle install' },
  'composer.lock': { setup: 'composer install' },
};

export function setupPath(workspace: string): string {
  const [usual, other] = ['yml', 'yaml'].map((ending) => join(workspace, '.muster', `workspace.${ending}`)) as [
    string,
    string,
  ];
  return !existsSync(usual) && existsSync(other) ? other : usual;
}

export async function readSetupFile(workspace: string): Promise<SetupFile | undefined> {
  const path = setupPath(workspace);
  return existsSync(path) ? parseYaml(fileSchema, await readTextFile(path), path) : undefined;
}

/** Empty where there is nothing to confirm. */
export function digestOf(file: SetupFile | undefined): string {
  const commands = SCRIPTS.map((script) => file?.[script] ?? '');
  if (!file?.copy.length && !commands.some(Boolean)) return '';
  return createHash('sha256')
    .update(JSON.stringify([file?.copy, commands]))
    .digest('hex');
}

export async function suggestSetup(workspace: string): Promise<string | undefined> {
  const has = (name: string): boolean => existsSync(join(workspace, name));
  const tool = Object.entries(TOOLS).find(([lockfile]) => has(lockfile))?.[1];
  if (!tool) return undefined;
  const manifest: { scripts?: Record<string, string> } | undefined = await readFile(
    join(workspace, 'package.json'),
    'utf8',
  )
    .then(JSON.parse)
    .catch(() => {});
  const script = (...names: string[]): string | undefined => {
    const name = names.find((each) => manifest?.scripts?.[each]);
    return name && tool.script && `${tool.script} ${name}`;
  };
  const copied = ['.env', '.env.local'].filter(has);
  const suggested = {
    copy: copied.length > 0 && `[${copied.join(', ')}]`,
    setup: tool.setup,
    run: script('dev', 'start'),
    check: tool.check ?? script('test'),
  };
  return Object.entries(suggested)
    .map(([name, value]) => (value ? `${name}: ${value}\n` : ''))
    .join('');
}

export async function writeSetupFile(workspace: string, text: string): Promise<void> {
  const path = setupPath(workspace);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { flag: 'wx' });
}
