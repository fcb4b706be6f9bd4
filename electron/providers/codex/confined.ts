// Changes Codex's settings so that the programs which they name cannot give its login to the agent.
import { globSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { parseJson } from '../../platform/lines';
import { readIfThere } from '../../sandbox/cli-needs';
import { NO_KEYS } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { freezeFolder } from '../kit/frozen-folder';
import { keyHelperLine } from '../kit/key-helpers';
import { optionalText } from '../kit/schemas';
import { isTable, type Table } from '../kit/tables';
import { withSettings } from './tables';

const MANAGED_FOLDER = '/etc/codex';

type OnHook = (command: string) => void;

const words = z.array(z.string()).catch([]);
const programSchema = z.object({ command: z.string(), args: words, cwd: optionalText });
const serverSchema = programSchema.extend({ env: z.record(z.string(), z.unknown()).catch({}), env_vars: words });

export const hookLine = (sandbox: Sandbox, command: string, variables: string[] = []): string =>
  quote([sandbox.scripts.helper(), NO_KEYS, '/usr/bin/env', ...variables, '/bin/bash', '-c', command]);

/** The settings to change in a server that Codex starts. It keeps the keys that its own settings give it. */
export function confinedServer(sandbox: Sandbox, settings: unknown): Table | undefined {
  const server = serverSchema.safeParse(settings).data;
  if (!server) return undefined;
  const kept = [NO_KEYS, ...Object.keys(server.env), ...server.env_vars].join(' ');
  return { command: sandbox.scripts.helper(), args: [kept, server.command, ...server.args] };
}

/** The settings, by their dotted keys, that confine the servers, the notifier and the key helpers of `config`. */
export function confinedPrograms(sandbox: Sandbox, project: UsersProject, config: Table): Table {
  const keyHelper = (line: string): string => keyHelperLine(sandbox, project, line);
  const keyProgram = (settings: unknown): Table | undefined => {
    const program = programSchema.safeParse(settings).data;
    if (!program) return undefined;
    const { command, args, cwd } = program;
    const folder = cwd && resolve(project.cwd, cwd);
    const line = `${folder && folder !== project.cwd ? `cd ${quote([folder])} && ` : ''}exec ${quote([command, ...args])}`;
    return { command: '/bin/sh', args: ['-c', keyHelper(line)] };
  };
  const changed = (path: string, value: unknown): unknown => {
    if (/^mcp_servers\.[^.]+$/.test(path)) return confinedServer(sandbox, value);
    if (/^model_providers\..*\.(auth|credential_export)$/.test(path)) return keyProgram(value);
    if (path === 'notify' && words.parse(value).length > 0) return [sandbox.scripts.helper(), NO_KEYS, value].flat();
    if (typeof value !== 'string') return undefined;
    if (path === 'otel.headers_helper')
      return sandbox.scripts.write('otel-headers', `#!/bin/sh\n${keyHelper(quote([value]))}\n`);
    return path.endsWith('.http_headers_helper') ? keyHelper(value) : undefined;
  };
  const entriesAt = (path: string, value: unknown): [string, unknown][] => {
    const own = changed(path, value);
    if (isTable(own)) return Object.entries(own).map(([key, inner]) => [`${path}.${key}`, inner]);
    if (own) return [[path, own]];
    return isTable(value) ? Object.entries(value).flatMap(([key, inner]) => entriesAt(`${path}.${key}`, inner)) : [];
  };
  return Object.fromEntries(Object.entries(config).flatMap(([key, value]) => entriesAt(key, value)));
}

/** The text of a file with settings that no argument overrides, with its programs confined. `onHook` gets each hook's line. */
export async function confinedText(
  sandbox: Sandbox,
  project: UsersProject,
  { path, text }: { path: string; text: string },
  onHook?: OnHook,
): Promise<string> {
  const format = path.endsWith('.json') ? { parse: parseJson, stringify: JSON.stringify } : await import('smol-toml');
  let config: unknown;
  try {
    config = format.parse(text);
  } catch {
    // Codex reports it.
  }
  if (!isTable(config)) return text;
  const changes = confinedPrograms(sandbox, project, config);
  const hooks = JSON.stringify(config.hooks, (key, value) => {
    if (key !== 'command' || typeof value !== 'string') return value;
    onHook?.(value);
    return hookLine(sandbox, value);
  });
  if (hooks !== JSON.stringify(config.hooks)) changes.hooks = JSON.parse(hooks);
  return Object.keys(changes).length > 0 ? format.stringify(withSettings(config, changes)) : text;
}

/** Shows these files with their programs confined. */
export async function showConfined(sandbox: Sandbox, project: UsersProject, paths: string[]): Promise<void> {
  for (const path of paths) {
    const text = project.text(path);
    const changed = await confinedText(sandbox, project, { path, text });
    if (changed !== text) sandbox.showText(path, changed);
  }
}

/** No setting changes the `http_headers_helper` of a plugin's server, and Codex does not list it. */
export function confinePluginHelpers(sandbox: Sandbox, project: UsersProject, home: string): void {
  const cwd = join(home, 'plugins', 'cache');
  for (const name of globSync('*/*/*/{,*/,.*/}{*,.*}.json', { cwd })) {
    const text = project.text(join(cwd, name));
    const changed = text.replace(/(?<="http_headers_helper"\s*:\s*)"(?:[^"\\]|\\.)*"/g, (line) =>
      JSON.stringify(keyHelperLine(sandbox, project, `${parseJson(line)}`)),
    );
    if (changed !== text) sandbox.showText(join(cwd, name), changed);
  }
}

/** `hooks` are the lines of those that Codex lists as an administrator's. */
export async function confineManaged(sandbox: Sandbox, project: UsersProject, hooks: string[]): Promise<void> {
  const copies = await freezeFolder(sandbox, project, MANAGED_FOLDER);
  const others = new Set(hooks);
  for (const path of copies.filter((copy) => /(\.toml|\/hooks\.json)$/.test(copy))) {
    const text = readIfThere(path);
    writeFileSync(path, await confinedText(sandbox, project, { path, text }, (line) => others.delete(line)));
  }
  const [other] = others;
  if (other)
    throw new MusterError(
      'launch-failed',
      `Your organization gives Codex the hook "${other}" from its server, so the sandbox cannot keep Codex's login from it. Use another mode, or ask for the hook in ${MANAGED_FOLDER}.`,
    );
}
