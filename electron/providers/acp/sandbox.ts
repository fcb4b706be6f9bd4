import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, MODEL_HOSTS, readIfThere } from '../../sandbox/cli-needs';
import type { Sandbox } from '../../sandbox/sandbox';

/** These start an agent, and their own folders are not its. */
const LAUNCHERS = /^(node|npx|npm|bunx?|deno|uvx?|python[\d.]*|(ba|z)?sh|env|ssh|docker|podman|cargo|aws|gh|kube.*)$/;
const SETTINGS = /settings|config|mcp|^(extensions|commands|hooks|plugins?|policies|skills|agents|bin)$|\.(md|env)$/i;
const LOGINS = /auth|cred|token|secret|account|key|settings|config|^\.env$/i;

const KEY = /KEY|TOKEN|SECRET|PASSWORD/;

const homeOf = (env: Environment): string => env.HOME ?? homedir();
const configFolder = (env: Environment): string => env.XDG_CONFIG_HOME || join(homeOf(env), '.config');
const dataFolder = (env: Environment): string => env.XDG_DATA_HOME || join(homeOf(env), '.local', 'share');
const stateFolder = (env: Environment): string => env.XDG_STATE_HOME || join(homeOf(env), '.local', 'state');

export const OPENCODE_CONFIGS = ['opencode.json', 'opencode.jsonc'];

export function opencodeNeeds(env: Environment): CliNeeds {
  const [config, data] = [join(configFolder(env), 'opencode'), join(dataFolder(env), 'opencode')];
  const files = [...OPENCODE_CONFIGS, 'config.json'].map((name) => join(config, name));
  const configs = [...files, ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])];
  return {
    state: [data, join(stateFolder(env), 'opencode')],
    ownFolders: [],
    settings: [config, join(data, 'bin')],
    logins: [...configs, ...['auth.json', 'mcp-auth.json', 'opencode.db'].map((name) => join(data, name))],
    projectSettings: ['.opencode', ...OPENCODE_CONFIGS],
    projectInstructions: ['AGENTS.md', 'CLAUDE.md'],
    modelSettings: configs,
    endpointVariables: /^(ANTHROPIC|OPENAI)_BASE_URL$/,
    hosts: [...MODEL_HOSTS, 'models.dev', 'models.opencode.ai'],
    quietHosts: [],
  };
}

/** A CLI puts what its own `.env` has in its environment, which its commands would inherit. */
export const keysIn = (envFiles: string[]): string[] =>
  envFiles
    .flatMap((path) => readIfThere(path).match(/(?<=^\s*(export\s+)?)\w+(?=\s*=)/gm) ?? [])
    .filter((name) => KEY.test(name));

/** The first word of an agent's names, and of an adapter that it launches, such as `pi` for `npx pi-acp`. */
export const ownNames = (programs: string[], args: string[] = []): string[] =>
  [...programs, ...args.filter((arg) => /\w-acp\b/.test(arg))]
    .flatMap((program) => /^[a-z\d]+/i.exec(basename(program)) ?? [])
    .filter((name) => !LAUNCHERS.test(name));

/** For an agent that Muster knows only by its names: the folders that have one of them in the usual places. */
export function needsByName(programs: string[], env: Environment): CliNeeds {
  const names = programs.map((program) => basename(program)).filter((name) => !LAUNCHERS.test(name));
  const folders = (parents: string[], prefix = ''): string[] =>
    parents.flatMap((parent) => names.map((name) => join(parent, prefix + name))).filter(existsSync);
  const state = [...folders([homeOf(env)], '.'), ...folders([dataFolder(env), stateFolder(env)])];
  const config = folders([configFolder(env)]);
  const entries = (pattern: RegExp): string[] =>
    [...state, ...config].flatMap((folder) =>
      namesIn(folder).flatMap((name) => (pattern.test(name) ? join(folder, name) : [])),
    );
  const isOwnKey = (variable: string): boolean =>
    KEY.test(variable) && ownNames(names).some((name) => variable.startsWith(`${name.toUpperCase()}_`));
  return {
    state,
    ownFolders: [],
    settings: [...config, ...entries(SETTINGS)],
    logins: entries(LOGINS),
    projectSettings: [...new Set(names)].map((name) => `.${name}`),
    isProjectCovered: true,
    modelSettings: entries(/settings|config|^\.env$/i),
    keyVariables: [...keysIn(entries(/^\.env$/)), ...Object.keys(env).filter(isOwnKey)],
    endpointVariables: /^(ANTHROPIC|OPENAI|(GOOGLE_)?GEMINI|GOOGLE_VERTEX|COPILOT_PROVIDER)_BASE_URL$/,
    hosts: MODEL_HOSTS,
    quietHosts: ['play.googleapis.com'],
  };
}

/** For a launch with no gates: an agent's commands use `SHELL`, or the `bash` on the PATH. */
export function withCommandShell(env: Environment, sandbox: Sandbox | undefined): Environment {
  if (!sandbox) return env;
  return {
    ...env,
    SHELL: sandbox.scripts.shell(),
    PATH: `${dirname(sandbox.scripts.shell('bash'))}${delimiter}${env.PATH}`,
  };
}
