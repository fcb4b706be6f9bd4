// What an agent's CLI needs for itself in a sandbox, and how that is found in the user's settings.
import { readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { namesIn } from '../platform/file-tail';
import { isInside, realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';

export interface CliNeeds {
  /** The folders with its sessions. The CLI may write there, and its commands may not. */
  state: string[];
  /** Folders in `state` of which it gets its own, because other sessions would run or trust what is in them. */
  ownFolders: string[];
  /** The entries of `state` that are logs of the user's hooks, which the user may allow a sandbox to write. */
  logs?: RegExp;
  /** Its settings, hooks and plugins, which also run outside the sandbox. Not even the CLI may write them. */
  settings: string[];
  /** What holds its login or a key. Its commands cannot read these. */
  logins: string[];
  /** What it would load from each folder of a project. In a sandbox it gets only the user's. */
  projectSettings: string[];
  /** The instruction files that it gets from the user's checkout too. */
  projectInstructions?: string[];
  /** Muster cannot tell this CLI to look elsewhere, so it is shown the user's folders in place of the agent's. */
  isProjectCovered?: boolean;
  /** The files that may name its model's address, a variable with its key, or a proxy. */
  modelSettings: string[];
  /** The variables with its key that no such file names. */
  keyVariables?: string[];
  /** The variables that may name its model's address. */
  endpointVariables: RegExp;
  /** The hosts of its model and its login. */
  hosts: string[];
  /** Hosts that it calls by itself and works without. */
  quietHosts: string[];
}

const SHARED = ['skills', 'prompts', 'commands'];
const SHARED_PATH = /^\.\w+\/(agent\/)?(skills|prompts|commands)\//;
const ENDPOINT = /base_?url["']?\s*[:=]\s*["']?([^"'\s]+)/gi;
/** Codex's `env_key = "NAME"`, OpenCode's `"apiKey": "{env:NAME}"`, and pi's `"apiKey": "$NAME"`. */
const KEY_VARIABLE = /(?:env_key|apiKey)["']?\s*[:=]\s*["'](?:\{env:|\$\{?)?([A-Z_][A-Z\d_]*)\}?["']/g;
const PROXY = /\b((?:https?|all)_?proxy["']?\s*[:=]\s*["']?)(\w+:\/\/[^"'\s]+)/gi;

export const readIfThere = (path: string): string =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(path)) : '';

export const isLogOf = ({ state, logs }: CliNeeds, path: string): boolean =>
  state
    .map(realPathOf)
    .some((folder) => isInside(folder, path) && logs?.test(relative(folder, path).split('/')[0] ?? ''));

/** A user may share a skill or a command between CLIs with a link into another CLI's folder, which is hidden. */
export function sharedSkills({ state }: CliNeeds, home: string): string[] {
  const folders = [...state, join(home, '.agents')].flatMap((folder) => SHARED.map((name) => join(folder, name)));
  const targets = folders.flatMap((folder) => namesIn(folder).map((name) => realPathOf(join(folder, name))));
  return targets.filter((path) => SHARED_PATH.test(relative(home, path)) && !folders.includes(dirname(path)));
}

const found = ({ modelSettings }: CliNeeds, pattern: RegExp): string[] =>
  modelSettings.flatMap((path) =>
    [
      ...readIfThere(path)
        .replace(/^\s*(#|\/\/).*/gm, '')
        .matchAll(pattern),
    ].flatMap((match) => match.at(-1) ?? []),
  );

export function endpointsOf(needs: CliNeeds, env: Environment): string[] {
  const inFiles = found(needs, ENDPOINT).map((url) => url.replace(/\{env:(\w+)\}/g, (_, name) => env[name] ?? ''));
  const inVariables = Object.entries(env).flatMap(([name, value]) => (needs.endpointVariables.test(name) ? value : []));
  return [...needs.hosts, ...[...inFiles, ...inVariables].filter((url) => /^https?:\/\//.test(url))];
}

export const keyVariablesOf = (needs: CliNeeds): string[] => [
  ...found(needs, KEY_VARIABLE),
  ...(needs.keyVariables ?? []),
];

/** A proxy in a CLI's settings would replace the sandbox's. So the CLI does not see it, and the sandbox's proxy uses it. */
export const proxyOf = (needs: CliNeeds): string | undefined => found(needs, PROXY).at(-1);

export const withoutProxy = (settings: string): string => settings.replace(PROXY, 'UNUSED_$1');

/** For the CLIs that speak to any vendor. */
export const MODEL_HOSTS =
  `api.anthropic.com console.anthropic.com platform.claude.com api.openai.com auth.openai.com chatgpt.com
  generativelanguage.googleapis.com cloudcode-pa.googleapis.com aiplatform.googleapis.com oauth2.googleapis.com openrouter.ai
  api.githubcopilot.com *.githubcopilot.com api.x.ai api.groq.com api.mistral.ai api.deepseek.com api.cerebras.ai
  api.together.xyz api.fireworks.ai api.moonshot.ai api.kimi.com api.z.ai api.minimax.io router.huggingface.co
  ai-gateway.vercel.sh opencode.ai`.split(/\s+/);
