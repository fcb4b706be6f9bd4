import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../shared/contract/errors';

/** The host needs node:sqlite and other features that Node 20 lacks. */
const HOST_NODE_MAJOR = 24;

const root = join(import.meta.dirname, '..', '..');

export interface Launch {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** The Node or Electron that a checkout was built with. A packaged app has no such listing. */
function built(runtime: 'node' | 'electron'): string | undefined {
  const listing = join(root, 'out', 'runtimes.json');
  if (!existsSync(listing)) return undefined;
  const path = (JSON.parse(readFileSync(listing, 'utf8')) as Record<string, string | undefined>)[runtime];
  return path && existsSync(path) ? path : undefined;
}

function recentNode(): string {
  if (Number.parseInt(process.versions.node, 10) >= HOST_NODE_MAJOR) return process.execPath;
  const fetched = join(root, 'runtime', 'node_modules', '.bin', 'node');
  const node = existsSync(fetched) ? fetched : built('node');
  if (node) return node;
  const fix = existsSync(join(root, 'electron')) ? 'npm run build' : `node ${join(root, 'scripts/npm/fetch-node.mjs')}`;
  throw new MusterError(
    'not-installed',
    `Muster's host needs Node ${HOST_NODE_MAJOR} or later; run the command with one, or fetch one with \`${fix}\`.`,
  );
}

function fetchElectron(): string {
  const script = join(root, 'scripts/npm/fetch-electron.mjs');
  const { status, stdout } = spawnSync(recentNode(), [script], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status === 0) return stdout.trim();
  throw new MusterError(
    'not-installed',
    `${stdout.trim()} Only the window needs it: every other command works.`.trim(),
  );
}

export function hostLaunch(): Launch {
  const args = ['--disable-warning=ExperimentalWarning', join(import.meta.dirname, 'host.js')];
  return { file: recentNode(), args, env: process.env };
}

/** In an npm installation, the first call downloads Electron. */
export function appLaunch(): Launch {
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  // Chromium's sandbox refuses to run as root.
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  if (root.endsWith('app.asar')) return { file: process.execPath, args: flags, env };
  return { file: built('electron') ?? fetchElectron(), args: [root, ...flags], env };
}
