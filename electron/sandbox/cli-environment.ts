// A CLI holds its login, so its variables must not lead it to code that the agent can write. Its commands get them back.
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '../platform/spawn';
import { cacheVariables } from './registries';

/** One variable, as the CLI has it and as its commands do. */
export interface SplitVariable {
  name: string;
  forCli: string;
  forCommands: string;
}

const SEARCH_PATHS = /^(PATH|NODE_PATH|PYTHONPATH|LD_(LIBRARY_PATH|PRELOAD)|BASH_ENV|ENV)$/;
const OPTIONS = /^(NODE|BUN)_OPTIONS$/;
const LOADING_OPTION = /(?:^|\s)(?:-r|--(?:require|import|preload|(?:experimental-)?loader))[\s=]+("[^"]*"|\S+)/g;

/** The variables that name a place in which the agent can write, without those places. A relative path leads to one. */
export function withoutAgentsCode(env: Environment, isAgents: (path: string) => boolean): Environment {
  const isSafe = (path: string): boolean => isAbsolute(path) && !isAgents(path);
  const cleaned = (name: string, value: string): string => {
    if (SEARCH_PATHS.test(name)) return value.split(delimiter).filter(isSafe).join(delimiter);
    if (!OPTIONS.test(name)) return value;
    return value.replace(LOADING_OPTION, (option, path) => (isSafe(path.replace(/"|file:\/\//g, '')) ? option : ''));
  };
  const entries = Object.entries(env).map(([name, value]) => [name, cleaned(name, value)] as const);
  return Object.fromEntries(entries.filter(([name, value]) => value !== env[name]));
}

interface CliPlaces {
  /** From `withoutAgentsCode`. */
  safe: Environment;
  caches: string;
  temp: string;
  /** The folder of the programs that stand in for those on the PATH. */
  programs: string;
}

/** `path` is the PATH without the agent's folders. */
export function separateVariables(
  env: Environment,
  { safe, caches, temp, programs }: CliPlaces,
): { path: string; split: SplitVariable[] } {
  const path = safe.PATH ?? env.PATH ?? '';
  const ownCaches = Object.entries(cacheVariables(caches, {})).filter(([name]) =>
    /^(XDG|npm|BUN|UV|DENO)_/i.test(name),
  );
  const own = {
    ...safe,
    ...Object.fromEntries(ownCaches),
    // Node, jiti and Bun would keep code in /tmp.
    NODE_COMPILE_CACHE: join(caches, 'node'),
    JITI_FS_CACHE: 'false',
    BUN_TMPDIR: temp,
    PATH: [programs, path].filter(Boolean).join(delimiter),
  };
  return { path, split: Object.entries(own).map(([name, forCli]) => ({ name, forCli, forCommands: env[name] ?? '' })) };
}

/** What a driver has added to a variable stays. */
export function variablesForCli(split: SplitVariable[], env: Environment): Environment {
  const entries = split.map(({ name, forCli, forCommands }) => {
    const value = env[name] ?? '';
    return [name, forCommands && value.includes(forCommands) ? value.replace(forCommands, () => forCli) : forCli];
  });
  return Object.fromEntries(entries);
}
