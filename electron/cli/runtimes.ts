import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../shared/errors';

/** The host needs node:sqlite and more that Node 20 lacks. */
const HOST_NODE_MAJOR = 24;

export interface Launch {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** What the build ran on and for. The packaged app has no such file, and needs none. */
function built(runtime: 'node' | 'electron'): string {
  const listing = readFileSync(join(import.meta.dirname, '..', 'runtimes.json'), 'utf8');
  const path = (JSON.parse(listing) as Record<string, string | undefined>)[runtime];
  if (path && existsSync(path)) return path;
  throw new MusterError(
    'not-installed',
    `The ${runtime} that Muster was built with is missing; run \`npm run build\` again.`,
  );
}

export function hostLaunch(): Launch {
  const isRecent = Number.parseInt(process.versions.node, 10) >= HOST_NODE_MAJOR;
  const args = ['--disable-warning=ExperimentalWarning', join(import.meta.dirname, 'host.js')];
  return { file: isRecent ? process.execPath : built('node'), args, env: process.env };
}

export function appLaunch(): Launch {
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  // Chromium's sandbox refuses to run as root.
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  if (import.meta.dirname.includes('app.asar')) return { file: process.execPath, args: flags, env };
  return { file: built('electron'), args: [join(import.meta.dirname, '..', '..'), ...flags], env };
}
