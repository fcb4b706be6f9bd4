import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Git } from '../../git/run';

const MAX_FILES = 30;
const ENV_FILE = /^(\.env(\..+)?|.+\.env|\.dev\.vars)$/;
/** Templates and backups configure nothing, and an agent needs no production secrets. */
const UNWANTED = /(^|[._-])(example|sample|template|dist|bak|backup|old|orig|swp|prod|production)([._-]|$)|~$/i;

/** The env files that git ignores, as patterns for `copy`. Ignored folders, such as node_modules, are not entered. */
export async function ignoredEnvFiles(git: Git): Promise<string[]> {
  const args = ['ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z'];
  const found: string[] = [];
  for (const path of await git.fields(args, { expect: [128] })) {
    const name = posix.basename(path);
    if (!ENV_FILE.test(name) || UNWANTED.test(name)) continue;
    if ((await stat(join(git.cwd, path)).catch(() => undefined))?.isFile()) found.push(path);
  }
  // A pattern has no way to escape these characters.
  return found.slice(0, MAX_FILES).map((path) => path.replace(/[*[\]{}(),\\\n]|^~/g, '?'));
}
