// A sandboxed pi ignores the project. It gets the project's resources as the user has them, if the user trusts those in pi.
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseJson } from '../../platform/lines';
import type { Environment } from '../../platform/spawn';
import { readIfThere, withoutProxy } from '../../sandbox/cli-needs';
import { withHome } from '../../sandbox/plan';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { processGuard } from '../kit/process-guard';
import { isTable, mergeTables, type Table, tableOf } from '../kit/tables';
import { keyCommands } from './key-commands';
import { agentFolder } from './sandbox';

const CONTEXT_FILES = ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'];
const RESOURCES = ['extensions', 'skills', 'prompts'];
const PROMPT_FLAGS = { 'SYSTEM.md': '--system-prompt', 'APPEND_SYSTEM.md': '--append-system-prompt' };
const APPROVE = ['--approve', '-a'];

const tableIn = (text: string): Table => tableOf(parseJson(text));
const listIn = (table: Table, key: string): unknown[] => [table[key] ?? []].flat();
const upFrom = (path: string): string[] => (path === dirname(path) ? [path] : [path, ...upFrom(dirname(path))]);

/** Pi's own decision for the agent's folder. */
function isTrusted({ cwd }: UsersProject, own: string, settings: Table, args: string[]): boolean {
  const flag = args.findLast((arg) => [...APPROVE, '--no-approve', '-na'].includes(arg));
  if (flag) return APPROVE.includes(flag);
  const saved = tableIn(readIfThere(join(own, 'trust.json')));
  const nearest = upFrom(cwd).find((folder) => typeof saved[folder] === 'boolean');
  return nearest ? saved[nearest] === true : settings.defaultProjectTrust === 'always';
}

/** Where a package of the project is installed. */
function packageFolder(source: string, folder: string, env: Environment): string {
  const npm = /^npm:(@?[^@]+)/.exec(source)?.[1];
  if (npm) return join(folder, 'npm', 'node_modules', npm);
  const git = /^(?=git:|\w+:\/\/)(?:git:(?!\/))?(?:\w+:\/\/)?(?:\w+@)?([^@#]+?)(?:\.git)?(?:[@#].*)?$/.exec(
    source,
  )?.[1];
  return git ? join(folder, 'git', git.replace(':', '/')) : resolve(folder, withHome(source, env));
}

/** The user's own settings with those of the project's `.pi` folder over them. */
function withProject(own: Table, project: UsersProject, folder: string, env: Environment): Table {
  const path = join(folder, 'settings.json');
  const added = project.isUsers(path) ? tableIn(project.text(path)) : {};
  const absolute = (entry: unknown): string =>
    String(entry).replace(/^([!+-]?)(.*)/, (_, sign, rest) => sign + resolve(folder, withHome(rest, env)));
  const installed = (entry: unknown): unknown =>
    isTable(entry) ? { ...entry, source: installed(entry.source) } : packageFolder(String(entry), folder, env);
  const present = (name: string): string[] => [join(folder, name)].filter(existsSync);
  const skills = project.folders.map((each) => join(each, '.agents', 'skills')).filter(existsSync);
  const lists = RESOURCES.map((name) => [
    name,
    [
      ...listIn(own, name),
      ...present(name),
      ...listIn(added, name).map(absolute),
      ...(name === 'skills' ? skills : []),
    ],
  ]);
  const packages = [...listIn(own, 'packages'), ...listIn(added, 'packages').map(installed)];
  return { ...mergeTables(own, added), ...Object.fromEntries(lists), packages };
}

/** The instruction files that pi would load, with the user's in place of the agent's. */
function contextFiles(project: UsersProject, own: string): { path: string; content: string }[] {
  const outside = [own, ...upFrom(dirname(project.root)).reverse()].flatMap((folder) =>
    CONTEXT_FILES.map((name) => join(folder, name))
      .filter(existsSync)
      .slice(0, 1),
  );
  return [...outside.map((path) => ({ path, content: project.text(path) })), ...project.instructions(CONTEXT_FILES)];
}

/** The arguments of a launch, from Muster's and the agent's own, and its added variables. The guard is the first extension that pi loads. */
export function withUsersProject(
  sandbox: Sandbox,
  project: UsersProject,
  env: Environment,
  musters: string[],
  args: string[],
): { args: string[]; variables: Environment } {
  const own = agentFolder(env);
  const settingsPath = join(own, 'settings.json');
  if (!existsSync(settingsPath)) writeFileSync(settingsPath, '{}\n');
  const users = tableIn(readIfThere(settingsPath));
  const [folder] = isTrusted(project, own, users, args) ? project.find(['.pi'], [project.cwd]) : [];
  const inFolder = (name: string): string[] =>
    folder && project.isUsers(join(folder, name)) ? [join(folder, name)] : [];
  const settings = {
    ...(folder ? withProject(users, project, folder, env) : users),
    shellPath: sandbox.scripts.shell('bash'),
  };
  sandbox.showText(settingsPath, withoutProxy(JSON.stringify(settings)));

  const servers = inFolder('mcp.json').map((path) => tableIn(project.text(path)).mcpServers)[0] ?? {};
  const takesContext = !args.some((arg) => ['--no-context-files', '-nc'].includes(arg));
  const keys = keyCommands(sandbox, project, env);
  const extension = join(sandbox.shownFolder('pi'), 'project.js');
  writeFileSync(
    extension,
    `${processGuard(sandbox, keys.lines)}
${keys.source}
export default function (pi) {
  for (const [name, server] of Object.entries(${JSON.stringify(servers)})) pi.registerMcpServer(name, server);
  pi.on('before_agent_start', ({ systemPromptOptions }) => {
    systemPromptOptions.contextFiles = ${JSON.stringify(takesContext ? contextFiles(project, own) : [])};
  });
}
`,
  );
  const prompts = Object.entries(PROMPT_FLAGS).flatMap(([name, flag]) =>
    args.includes(flag) ? [] : inFolder(name).flatMap((path) => [flag, path]),
  );
  // Pi reads `sessionDir` from a project that it does not trust, and a session's file says where pi works.
  const sessions = env.PI_CODING_AGENT_SESSION_DIR || users.sessionDir;
  const usual = join(own, 'sessions', `--${project.cwd.slice(1).replace(/[/\\:]/g, '-')}--`);
  const all = [
    ...['--extension', extension, '--no-approve', '--no-context-files', ...prompts],
    ...['--session-dir', typeof sessions === 'string' ? sessions : usual],
    ...musters,
    ...args.filter((arg) => !APPROVE.includes(arg)),
  ];
  return { args: all, variables: keys.variables };
}
