// Pi runs a setting that starts with `!` to get a key. It writes `auth.json`, so it cannot be shown a changed copy. A module
// changes each such line as pi runs it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../platform/lines';
import type { Environment } from '../../platform/spawn';
import { readIfThere } from '../../sandbox/cli-needs';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { keyHelperLine } from '../kit/key-helpers';
import { agentFolder } from './sandbox';

interface KeyCommands {
  /** The changed lines. */
  lines: string[];
  /** The module. It is needed again after the guard, which replaces the same functions. */
  source: string;
  /** These load it before pi starts, since pi runs the lines of `auth.json` before it loads an extension. */
  variables: Environment;
}

const replacing = (pairs: string[][]): string => `{
  const lines = new Map(${JSON.stringify(pairs)});
  const replaced = (line) => lines.get(line) ?? line;
  const processes = process.getBuiltinModule('child_process');
  const [{ execSync }, { spawnSync }] = [processes, globalThis.Bun ?? {}];
  if (spawnSync) Bun.spawnSync = (first, second) => spawnSync(first.cmd ? { ...first, cmd: first.cmd.map(replaced) } : first, second);
  else processes.execSync = (line, options) => execSync(replaced(line), options);
  process.getBuiltinModule('module').syncBuiltinESMExports();
}`;

export function keyCommands(sandbox: Sandbox, project: UsersProject, env: Environment): KeyCommands {
  const own = ['auth.json', 'models.json']
    .flatMap((name) => readIfThere(join(agentFolder(env), name)).match(/"!(?:[^"\\]|\\.)*"/g) ?? [])
    .map((text) => `${parseJson(text)}`.slice(1));
  if (own.length === 0) return { lines: [], source: '', variables: {} };
  const lines = own.map((line) => keyHelperLine(sandbox, project, line));
  const source = replacing(own.map((line, index) => [line, `${lines[index]}`]));
  const path = join(sandbox.shownFolder('settings'), 'keys.cjs');
  const option = ` --require ${JSON.stringify(path)}`;
  // What pi starts must not load it.
  const restore = `delete process.env.BUN_INSPECT_PRELOAD;
process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(${JSON.stringify(option)}, '');`;
  writeFileSync(path, `${source}\n${restore}\n`);
  return { lines, source, variables: { NODE_OPTIONS: (env.NODE_OPTIONS ?? '') + option, BUN_INSPECT_PRELOAD: path } };
}
