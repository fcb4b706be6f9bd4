// Changes Claude's settings so that the programs which they name cannot give its login to the agent.
import { existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { readFrontMatter } from '../../platform/front-matter';
import { parseJson } from '../../platform/lines';
import { isInside } from '../../platform/real-paths';
import { NO_KEYS, WRITABLE_FILE } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { keyHelperLine } from '../kit/key-helpers';
import { isTable, type Table } from '../kit/tables';
import { writableDataOf } from './plugins';
import { PROJECT_DIR } from './project-documents';

const SETTINGS =
  /\/(\.mcp|\.lsp|hooks|plugin|marketplace|known_marketplaces|installed_plugins|settings(\.local)?|managed-(mcp|settings(\.d\/.*)?))\.json$/;
export const HELPERS =
  /^(apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|\w*[hH]eadersHelper|proxyAuthHelper)$/;

export type Change = (key: string, value: unknown) => unknown;

/** The text itself if it is not JSON, or nothing in it changes. */
export function rewritten(text: string, change: Change): string {
  const parsed = parseJson(text);
  const changed = JSON.stringify(parsed, change);
  return changed === JSON.stringify(parsed) ? text : changed;
}

/** The same for the text of a file. A skill or a subagent may have hooks and servers in its front matter. */
export async function rewrittenFile(path: string, text: string, change: Change): Promise<string> {
  // A plugin may give its hooks and language servers a file of any name.
  if (SETTINGS.test(path) || (path.endsWith('.json') && /"(hooks|extensionToLanguage)"/.test(text)))
    return rewritten(text, change);
  if (!path.endsWith('.md') || !/^(hooks|mcpServers):/m.test(text)) return text;
  const { fields, body } = await readFrontMatter(path);
  const changed = JSON.stringify(fields, change);
  return changed === JSON.stringify(fields) ? text : `---\n${changed}\n---${body}`;
}

export const copyOf = (sandbox: Sandbox, { root, cwd }: UsersProject): string =>
  join(sandbox.shownFolder('project'), relative(root, cwd));

/**
 * Claude takes the copy for the project's folder. This script runs `program` with the agent's folder in its place, and
 * lets a hook write its plugin's data, and the file in which it sets the variables of later commands.
 */
export function inAgentsFolder(sandbox: Sandbox, project: UsersProject, program: string): string {
  const [copy, cwd] = [copyOf(sandbox, project), project.cwd].map((path) => quote([path]));
  const script = `#!/bin/sh
unset CLAUDE_CODE_USE_COWORK_PLUGINS CLAUDE_CODE_PLUGIN_CACHE_DIR
[ -z "$CLAUDE_PROJECT_DIR" ] || CLAUDE_PROJECT_DIR=${cwd}
[ ! . -ef ${copy} ] || cd ${cwd} || exit
[ -z "$CLAUDE_PLUGIN_DATA" ] || command -p mkdir ${quote([writableDataOf(sandbox)])}/"\${CLAUDE_PLUGIN_DATA##*/}" 2> /dev/null
case $CLAUDE_ENV_FILE in */session-env/*) true >> "$CLAUDE_ENV_FILE" && export ${WRITABLE_FILE}="$CLAUDE_ENV_FILE" ;; esac
exec ${quote([program])} "$@"
`;
  return sandbox.scripts.write(`claude/${basename(program)}`, script);
}

/** Claude starts a language server, and a hook that has `args`, without its shell prefix. */
export function confining(sandbox: Sandbox, project: UsersProject): Change {
  const helper = inAgentsFolder(sandbox, project, sandbox.scripts.helper());
  const placed = (word: unknown): string => String(word).replace(PROJECT_DIR, () => project.cwd);
  const isDirect = ({ command, type, args, extensionToLanguage }: Table): boolean =>
    typeof command === 'string' && (type === 'command' ? Array.isArray(args) : isTable(extensionToLanguage));
  /** Claude loads the plugins of a marketplace in a folder from where they are. */
  const usersPlugins = (given: string): string => {
    const path = resolve(project.cwd, given);
    const users = isInside(project.root, path) ? project.usersPath(path) : path;
    return project.isAgents(users) ? sandbox.shownFolder('empty') : users;
  };
  return (key, value) => {
    if (typeof value === 'string' && /^install(Location|Path)$/.test(key)) return usersPlugins(value);
    if (!isTable(value)) return value;
    const { source, path, command, args = [] } = value;
    if ((source === 'directory' || source === 'file') && path) return { ...value, path: usersPlugins(`${path}`) };
    return isDirect(value) ? { ...value, command: helper, args: [NO_KEYS, command, args].flat().map(placed) } : value;
  };
}

/** As `confining`, for settings that have key helpers too. Claude runs that of a plugin or a marketplace in its own folders. */
export function confiningHelpers(sandbox: Sandbox, project: UsersProject): Change {
  const confine = confining(sandbox, project);
  const isHelper = (key: string, line: unknown): line is string =>
    HELPERS.test(key) && typeof line === 'string' && line !== '' && !line.includes(sandbox.places.scripts);
  /** A helper may also be the plain path of a program. */
  const asLine = (helper: string): string => (helper.startsWith('/') && existsSync(helper) ? quote([helper]) : helper);
  return (key, value) => {
    if (!isTable(value) || 'source' in value) return confine(key, value);
    const entries = Object.entries(value).map(([name, inner]) => [
      name,
      isHelper(name, inner) ? keyHelperLine(sandbox, project, asLine(inner)) : inner,
    ]);
    return confine(key, Object.fromEntries(entries));
  };
}

/** For the `--settings` of a launch. */
export const confinedSettings = (sandbox: Sandbox, settings: object): string =>
  JSON.stringify(settings, sandbox.project && confiningHelpers(sandbox, sandbox.project));
