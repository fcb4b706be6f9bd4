// Shows a sandboxed Claude the user's and the administrator's settings as they are at its launch, with their programs confined.
import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { quote } from 'shell-quote';
import { MusterError } from '../../../shared/contract/errors';
import type { Environment } from '../../platform/spawn';
import { readIfThere, withoutProxy } from '../../sandbox/cli-needs';
import { withHome } from '../../sandbox/plan';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { freezeFolder } from '../kit/frozen-folder';
import { keyHelperLine } from '../kit/key-helpers';
import { tableOf } from '../kit/tables';
import { type Change, confining, confiningHelpers, rewritten, rewrittenFile } from './confined';
import { NO_RELOAD, pluginDataOf, pluginFiles, pluginLists, pluginSettings, showPluginData } from './plugins';
import { configDirOf, globalConfigOf, pluginsDirOf } from './session';
import { MANAGED_FOLDER, mainCheckoutOf, readJson } from './user-settings';

/**
 * A mount on `settings.json` ends when the user replaces that file, and Claude would then load it as it is. With
 * `secondSettingsVariables` Claude reads this file in its place, which nothing replaces.
 */
export const SECOND_SETTINGS = 'cowork_settings.json';

/** The first variable would also move the plugins. */
export const secondSettingsVariables = (env: Environment): Environment => ({
  CLAUDE_CODE_USE_COWORK_PLUGINS: '1',
  CLAUDE_CODE_PLUGIN_CACHE_DIR: pluginsDirOf(env),
});

const MANAGED_SETTINGS = /\/claude-code\/managed-(settings|mcp|settings\.d\/[^/]+)\.json$/;

/** Claude fetches these itself, so they cannot be changed. It keeps the last that it got. */
function requireNoRemotePrograms(own: string, confine: Change): void {
  const text = JSON.stringify(tableOf(readJson(join(own, 'remote-settings.json'))).hooks ?? {});
  if (rewritten(text, confine) !== text)
    throw new MusterError(
      'launch-failed',
      `Your organization gives Claude a hook with "args" from its server, so the sandbox cannot keep Claude's login from it. Use another mode, or ask for the hook as one command line.`,
    );
}

/** AWS's library in Claude runs a profile's `credential_process` in Claude's folder. */
function confineAwsHelpers(sandbox: Sandbox, project: UsersProject, env: Environment): void {
  const { AWS_CONFIG_FILE = '~/.aws/config', AWS_SHARED_CREDENTIALS_FILE = '~/.aws/credentials' } = env;
  for (const path of [AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE].map((given) => withHome(given, env))) {
    const text = readIfThere(path);
    const changed = text.replace(
      /^([ \t]*credential_process[ \t]*=[ \t]*)(.+?)(?=[ \t][#;]|$)/gm,
      (_, key, line) => key + quote(['/bin/sh', '-c', keyHelperLine(sandbox, project, line)]),
    );
    if (changed !== text) sandbox.showText(path, changed);
  }
}

/** Only a folder that exists can be covered. Claude works without one that cannot be made, as behind a broken link. */
const makeFolder = (path: string): Promise<unknown> => mkdir(path, { recursive: true }).catch(() => {});

/** `args` are the agent's own. */
export async function confineOwn(
  sandbox: Sandbox,
  project: UsersProject,
  env: Environment,
  args: string[],
): Promise<void> {
  const own = configDirOf(env);
  // Claude loads what changes in these while it runs.
  const frozen = async (name: string, added?: Record<string, string>): Promise<string[]> => {
    await makeFolder(join(own, name));
    return freezeFolder(sandbox, project, join(own, name), added);
  };
  const managed = await freezeFolder(sandbox, project, MANAGED_FOLDER);
  const plugins = [
    ...(await frozen('skills')),
    ...managed.filter((path) => path.includes('/claude-code/.claude/')),
    ...(await pluginFiles(project, env, args)),
  ];
  const documents = [...(await frozen('agents')), ...(await frozen('commands', NO_RELOAD))];
  await makeFolder(pluginDataOf(env));
  await showPluginData(sandbox, env);

  const [confine, confineHelpers] = [confining(sandbox, project), confiningHelpers(sandbox, project)];
  requireNoRemotePrograms(own, confine);
  if (env.CLAUDE_CODE_USE_BEDROCK) confineAwsHelpers(sandbox, project, env);
  const show = async (paths: string[], change: Change): Promise<void> => {
    for (const path of paths) {
      await setImmediate();
      const text = readIfThere(path);
      const changed = await rewrittenFile(path, text, change);
      if (changed !== text) sandbox.showText(path, withoutProxy(changed));
    }
  };
  const settings = join(own, 'settings.json');
  await show([...pluginLists(env), ...pluginSettings(plugins)], confine);
  await show([settings, ...managed.filter((path) => MANAGED_SETTINGS.test(path)), ...documents], confineHelpers);
  const second = join(own, SECOND_SETTINGS);
  if (!existsSync(second)) writeFileSync(second, '{}\n');
  sandbox.showText(second, withoutProxy(rewritten(readIfThere(settings) || '{}', confineHelpers)));
}

/** The file may have keys, so it is where commands cannot read. */
function serversFile(sandbox: Sandbox, text: string): string {
  const path = join(sandbox.shownFolder('settings'), `${randomUUID()}.json`);
  writeFileSync(path, text);
  return path;
}

/**
 * The user's servers for this project that have a `headersHelper`. Every Claude replaces the file that lists them, so
 * they are given as an argument, which takes their place.
 */
export function localServerArguments(sandbox: Sandbox, project: UsersProject, env: Environment): string[] {
  const { projects } = tableOf(readJson(globalConfigOf(env)));
  const all = tableOf(tableOf(tableOf(projects)[mainCheckoutOf(project.usersRoot) ?? project.cwd]).mcpServers);
  const servers = Object.entries(all).filter(([, server]) => tableOf(server).headersHelper);
  const text = JSON.stringify({ mcpServers: Object.fromEntries(servers) }, confiningHelpers(sandbox, project));
  return servers.length > 0 ? ['--mcp-config', serversFile(sandbox, text)] : [];
}

/** The agent's own arguments, with the programs confined in the servers and subagents that they give. */
export function confinedArguments(args: string[], sandbox: Sandbox | undefined): string[] {
  const project = sandbox?.project;
  if (!sandbox || !project) return args;
  let flag = '';
  return args.map((arg) => {
    const [, name = '', value = arg] = /^(-[\w-]+=?)(.*)$/s.exec(arg) ?? [];
    flag = name || flag;
    if (!value || !/^--(mcp-config|agents)=?$/.test(flag)) return arg;
    const isInline = value.trimStart().startsWith('{');
    const text = isInline ? value : project.text(resolve(project.cwd, value));
    const changed = rewritten(text, confiningHelpers(sandbox, project));
    return changed === text ? arg : name + (isInline ? changed : serversFile(sandbox, changed));
  });
}
