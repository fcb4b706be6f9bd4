// A manifest has both dependencies, which go with the code, and settings of the check, which go with the tests.
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { z } from 'zod';
import { parseJson } from '../../../platform/lines';

const PACKAGE_SETTINGS = 'jest mocha ava tap vitest nyc c8 xo standard eslintConfig eslintIgnore config'.split(' ');
const BUILD_TOOLS = /^(poetry|uv|pdm|hatch|flit|maturin|setuptools.*)$/;

const table = z.record(z.string(), z.unknown()).catch({});
const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string()) }).catch({ scripts: {} });

const fromJson = (text: string): unknown => parseJson(text.replace(/^\ufeff/, ''));

export const scriptsIn = (packageJson: string): Record<string, string> =>
  scriptsSchema.parse(fromJson(packageJson)).scripts;

/** The scripts that these commands run, directly or not. `pre` and `post` scripts count, whether or not they exist. */
export function scriptsReached(commands: string[], scripts: Record<string, string>): Set<string> {
  const reached = new Set<string>();
  const follow = (command: string): void => {
    for (const word of command.replace(/\bnpm t\b/g, 'npm test').match(/[\w:.*-]+/g) ?? []) {
      const prefix = word.endsWith('*') && word.replace(/\*+$/, '');
      const called = Object.keys(scripts).filter((name) => name === word || (prefix && name.startsWith(prefix)));
      for (const name of called.flatMap((each) => [`pre${each}`, each, `post${each}`])) {
        if (reached.has(name)) continue;
        reached.add(name);
        follow(scripts[name] ?? '');
      }
    }
  };
  for (const command of commands) follow(command);
  return reached;
}

/** `target` with these keys as `source` has them, or lacks them. */
function withKeys(target: Record<string, unknown>, source: Record<string, unknown>, keys: Iterable<string>): object {
  const result = { ...target };
  for (const key of keys)
    if (key in source) result[key] = source[key];
    else delete result[key];
  return result;
}

function restorePackage(before: string, after: string, commands: string[]): string {
  const [base, own] = [table.parse(fromJson(before)), table.parse(fromJson(after))];
  const reached = scriptsReached(commands, scriptsIn(before));
  const scripts = reached.size > 0 && { scripts: withKeys(scriptsIn(after), scriptsIn(before), reached) };
  const restored = { ...withKeys(own, base, PACKAGE_SETTINGS), ...scripts };
  return isDeepStrictEqual(restored, own) ? after : `${JSON.stringify(restored, null, 2)}\n`;
}

function restorePyproject(before: string, after: string): string {
  const [base, own] = [parseToml(before), parseToml(after)];
  const [baseTools, ownTools] = [table.parse(base.tool), table.parse(own.tool)];
  const checkers = Object.keys({ ...baseTools, ...ownTools }).filter((name) => !BUILD_TOOLS.test(name));
  const tool = withKeys(ownTools, baseTools, checkers);
  return isDeepStrictEqual(tool, ownTools) ? after : stringifyToml({ ...own, tool });
}

export const isManifest = (name: string): boolean => name === 'package.json' || name === 'pyproject.toml';

/** The agent's manifest with the base's settings of the check. One that cannot be parsed is the base's as a whole. */
export function restoreManifest(name: string, before: string, after: string, commands: string[]): string {
  try {
    return name === 'package.json' ? restorePackage(before, after, commands) : restorePyproject(before, after);
  } catch {
    return before;
  }
}
