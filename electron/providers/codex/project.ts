// A sandboxed Codex does not trust the agent's folder. It is given the project's settings as the user has them, and runs
// every MCP server, hook and notifier within the limits of its commands.
import { existsSync, globSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { parseJson } from '../../platform/lines';
import { privateFolder } from '../../platform/paths';
import { isInside, statOfTarget } from '../../platform/real-paths';
import { capture } from '../../platform/spawn';
import { withHome } from '../../sandbox/plan';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import type { RunCli } from '../kit/cli';
import { optionalText } from '../kit/schemas';
import { isTable, mergeTables, type Table } from '../kit/tables';
import type { LaunchSpec } from '../provider';
import { branchPaths, branchRules } from './branch-denials';
import {
  confinedPrograms,
  confinedServer,
  confinedText,
  confineManaged,
  confinePluginHelpers,
  hookLine,
  showConfined,
} from './confined';
import type { Context } from './memory';
import { CONFIG_READ_MS, queryAppServer } from './query';
import { codexHome, readProfile, splitExtraArguments, trustArguments } from './settings';
import { configArguments } from './tables';

/** Codex takes these only from the user's own files. */
const NOT_FROM_PROJECT =
  /^(\w+_base_url|apps_mcp_product_sku|model_providers?|notify|profiles?|otel|hooks|projects|project_root_markers)$/;

const table = z.record(z.string(), z.unknown());
const words = z.array(z.string()).catch([]);
const layersSchema = z.object({
  layers: z.array(
    z.object({ name: z.object({ dotCodexFolder: optionalText }), config: table, disabledReason: optionalText }),
  ),
});
const configSchema = z.object({
  developer_instructions: optionalText,
  project_doc_fallback_filenames: words,
  project_doc_max_bytes: z.number().catch(32_768),
  plugins: z.record(z.string(), z.object({ mcp_servers: table.catch({}) })).catch({}),
  mcp_servers: table.catch({}),
  agents: z.record(z.string(), z.object({ config_file: optionalText }).catch({})).catch({}),
});
const seconds = z.number().nullable().catch(null);
const listedSchema = z
  .array(
    z.object({
      name: z.string(),
      enabled: z.boolean(),
      transport: table,
      startup_timeout_sec: seconds,
      tool_timeout_sec: seconds,
    }),
  )
  .catch([]);
const hookSchema = z.looseObject({
  key: z.string(),
  eventName: z.string(),
  command: optionalText,
  sourcePath: z.string(),
  source: z.string(),
  currentHash: z.string(),
});
const hooksSchema = z.object({ data: z.array(z.object({ hooks: z.array(hookSchema) })) });
type Hook = z.output<typeof hookSchema>;
type Query = (questions: Record<string, object>, args: string[]) => Promise<Table>;

const hooksIn = (replies: Table): Hook[] =>
  hooksSchema.safeParse(replies['hooks/list']).data?.data.flatMap(({ hooks }) => hooks) ?? [];

/** Turns off each command hook, and adds a confined copy of those that the user trusts. */
async function confinedHooks(sandbox: Sandbox, all: Hook[], query: Query): Promise<Table> {
  const hooks = all.filter(({ command, enabled, isManaged, trustStatus }) => {
    return command && enabled && !isManaged && trustStatus === 'trusted';
  });
  if (hooks.length === 0) return {};
  const events: Record<string, object[]> = {};
  for (const { eventName, command = '', matcher, timeoutSec, sourcePath, pluginId, ...hook } of hooks) {
    const roots = pluginId ? ['PLUGIN_ROOT', 'CLAUDE_PLUGIN_ROOT'] : [];
    const variables = roots.map((name) => `${name}=${dirname(dirname(sourcePath))}`);
    const line = hookLine(sandbox, command, variables);
    const { async, statusMessage, additionalContextLimit, onFailure = null } = hook;
    const more = { timeout: timeoutSec, async, statusMessage, additionalContextLimit, onFailure };
    const key = `hooks.${eventName.replace(/^./, (letter) => letter.toUpperCase())}`;
    const group = mergeTables({ hooks: [mergeTables({ type: 'command', command: line }, more)] }, { matcher });
    events[key] = [...(events[key] ?? []), group];
  }
  const listed = hooksIn(await query({ 'hooks/list': { cwds: ['/'] } }, configArguments(events)));
  const copies = listed.filter(({ source }) => source === 'sessionFlags');
  const state = [
    ...hooks.map(({ key }) => [key, { enabled: false }]),
    ...copies.map(({ key, currentHash }) => [key, { enabled: true, trusted_hash: currentHash }]),
  ];
  return { ...events, 'hooks.state': Object.fromEntries(state) };
}

/** No setting changes the command of a plugin's server, but a server with its name takes its place. */
async function pluginServers(sandbox: Sandbox, config: z.output<typeof configSchema>, run: RunCli): Promise<Table> {
  const policies = Object.values(config.plugins).map(({ mcp_servers }) => mcp_servers);
  if (policies.length === 0) return {};
  const listed = listedSchema.parse(parseJson((await run(['mcp', 'list', '--json'])).stdout));
  const entries = listed.flatMap(
    ({ name, enabled, transport: { type, ...transport }, startup_timeout_sec, tool_timeout_sec }) => {
      if (!enabled || type !== 'stdio' || name in config.mcp_servers) return [];
      const parts = [transport, { startup_timeout_sec, tool_timeout_sec }, ...policies.map((policy) => policy[name])];
      const server = {
        ...parts.filter(isTable).reduce(mergeTables, {}),
        ...confinedServer(sandbox, transport),
      };
      return [[`mcp_servers.${name}`, server]];
    },
  );
  return Object.fromEntries(entries);
}

/**
 * Codex takes rules and agent roles only from folders, so it is shown the user's own with the project's added. An older
 * Codex starts the servers that a role names.
 */
async function showFolders(sandbox: Sandbox, project: UsersProject, home: string, folders: string[]): Promise<void> {
  for (const [name, branch] of Object.entries({ rules: branchRules(project), agents: '' })) {
    const filesIn = (folder: string, prefix = ''): { path: string; to: string }[] =>
      globSync('**/*', { cwd: join(folder, name) }).map((file) => ({
        path: join(folder, name, file),
        to: prefix + file,
      }));
    const added = folders.flatMap((folder, index) => filesIn(folder, `project-${index}-`));
    const files = [...filesIn(home), ...added.filter(({ path }) => project.isUsers(path))];
    if (files.length === 0 && !branch) continue;
    const copy = sandbox.shownFolder(name);
    for (const { path, to } of files.filter((file) => statOfTarget(file.path)?.isFile())) {
      const text = project.text(path);
      privateFolder(dirname(join(copy, to)));
      writeFileSync(join(copy, to), to.endsWith('.toml') ? await confinedText(sandbox, project, { path, text }) : text);
    }
    if (branch) writeFileSync(join(copy, 'project-branch.rules'), branch);
    sandbox.show({ from: copy, to: privateFolder(join(home, name)) });
  }
}

/**
 * The project's instructions join the user's own AGENTS.md, which Codex reads at each launch and sends again if it has
 * changed. A session keeps the `developer_instructions` that it began with.
 */
function showInstructions(
  sandbox: Sandbox,
  project: UsersProject,
  home: string,
  config: z.output<typeof configSchema>,
): void {
  const documents = project
    .instructions(['AGENTS.override.md', 'AGENTS.md', ...config.project_doc_fallback_filenames])
    .map(({ path, content }) => `# ${basename(path)} instructions for ${dirname(path)}\n\n${content}`);
  const documented = Buffer.from(documents.join('\n\n')).subarray(0, config.project_doc_max_bytes).toString();
  if (!documented) return;
  const override = join(home, 'AGENTS.override.md');
  const own = project.text(override).trim() ? override : join(home, 'AGENTS.md');
  // Only what exists can be covered, and to Codex an empty file is none.
  if (!existsSync(own)) writeFileSync(own, '');
  sandbox.showText(own, `${project.text(own)}\n\n${documented}`);
}

/** `base` goes before the agent's own arguments, and `overrides` after them. `denials` join its commands' profile. */
export async function projectOverrides(
  { settings, memory }: Context,
  { probe, env }: LaunchSpec,
  sandbox: Sandbox,
  project: UsersProject,
): Promise<{ base: Table; overrides: Table; denials: Record<string, string> }> {
  const options = { env: sandbox.outsideEnvironment(env), cwd: '/', timeoutMs: CONFIG_READ_MS };
  const run: RunCli = (args, more) => capture(probe.path, args, { ...options, ...more });
  const query: Query = (questions, args) => queryAppServer(run, questions, args);
  const folders = project.find(['.codex']);
  const cwd = folders.length > 0 ? project.usersPath(project.cwd) : '/';
  const replies = await query({ 'config/read': { cwd, includeLayers: true }, 'hooks/list': { cwds: [cwd] } }, [
    ...trustArguments(cwd),
    ...splitExtraArguments(settings.args).forServer,
  ]);
  const layers = layersSchema.safeParse(replies['config/read']).data?.layers.toReversed();
  if (!layers)
    throw new MusterError(
      'launch-failed',
      `Codex could not read its settings. Run codex in ${project.usersRoot} to see why.`,
    );

  /** A file that a setting names is read by Codex itself, so one that the agent can write is copied. */
  const withPaths = (config: Table, folder: string): Table =>
    JSON.parse(JSON.stringify(config), (key, value) => {
      if (!/_(file|json)$/.test(key) || typeof value !== 'string') return value;
      const path = resolve(folder, withHome(value, env));
      if (!project.isAgents(path)) return path;
      const copy = join(sandbox.shownFolder('named'), encodeURIComponent(path).slice(-200));
      writeFileSync(copy, project.text(path));
      return copy;
    });
  let base: Table = {};
  let merged: Table = {};
  for (const { name, config, disabledReason } of layers) {
    const folder = name.dotCodexFolder;
    if (disabledReason || (folder && !project.isUsers(join(folder, 'config.toml')))) continue;
    const taken = Object.entries(config).filter(([key]) => !folder || !NOT_FROM_PROJECT.test(key));
    if (folder) base = mergeTables(base, withPaths(Object.fromEntries(taken), folder));
    merged = mergeTables(merged, Object.fromEntries(taken));
  }
  merged = mergeTables(merged, await readProfile(memory.launch.profilePath));
  const config = configSchema.parse(merged);
  const home = codexHome(env);
  await showFolders(sandbox, project, home, folders);
  const roles = Object.values(configSchema.parse(mergeTables(merged, base)).agents)
    .flatMap(({ config_file }) => (config_file ? resolve(home, withHome(config_file, env)) : []))
    .filter((path) => !isInside(join(home, 'agents'), path));
  await showConfined(sandbox, project, roles);
  confinePluginHelpers(sandbox, project, home);

  const hooks = hooksIn(replies).filter(
    ({ source, sourcePath }) => source !== 'project' || project.isUsers(sourcePath),
  );
  const managed = hooks.flatMap(({ isManaged, command }) => (isManaged && command ? command : []));
  await confineManaged(sandbox, project, managed);
  showInstructions(sandbox, project, home, config);
  const instructions = [config.developer_instructions, settings.instructions].filter(Boolean).join('\n\n');
  return {
    base,
    denials: await branchPaths(project, merged),
    overrides: {
      ...confinedPrograms(sandbox, project, merged),
      ...(await pluginServers(sandbox, config, run)),
      ...(await confinedHooks(sandbox, hooks, query)),
      ...(instructions && { developer_instructions: instructions }),
      project_doc_max_bytes: 0,
      // A skill in the agent's folder could name a server for Codex to start.
      'features.skill_mcp_dependency_install': false,
    },
  };
}
