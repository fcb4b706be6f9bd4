import { glob } from 'node:fs/promises';
import { fileName } from '../../shared/util/files';
import { capture, type Environment } from '../platform/spawn';

const MAX_FOUND = 20;
const MAX_WALKED = 20_000;
/** One listing serves the keys of one word. */
const FRESH_MS = 5000;

let listed: { folder: string; at: number; paths: Promise<string[]> } | undefined;

async function listFiles(cwd: string, env: Environment): Promise<string[]> {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const { code, stdout } = await capture('git', args, { cwd, env, timeoutMs: 10_000 });
  if (code === 0) return stdout.split('\0').filter(Boolean);
  const paths: string[] = [];
  for await (const path of glob('**', { cwd, exclude: (name) => fileName(name) === 'node_modules' }))
    if (paths.push(path) >= MAX_WALKED) break;
  return paths;
}

/** Paths in a folder that hold the query: first those whose name starts with it, and short ones before long ones. */
export async function findFiles(folder: string, query: string, env: Environment): Promise<string[]> {
  if (listed?.folder !== folder || Date.now() - listed.at > FRESH_MS)
    listed = { folder, at: Date.now(), paths: listFiles(folder, env) };
  const wanted = query.toLowerCase();
  return (await listed.paths)
    .filter((path) => path.toLowerCase().includes(wanted))
    .map((path) => ({ path, rank: path.length + (fileName(path).toLowerCase().startsWith(wanted) ? 0 : 1000) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MAX_FOUND)
    .map(({ path }) => path);
}
