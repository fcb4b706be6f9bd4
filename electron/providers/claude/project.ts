// A sandboxed Claude takes the project's settings and instructions from a copy of the user's, and not from the agent's folder.
import { existsSync, globSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { MusterError } from '../../../shared/contract/errors';
import { namesIn } from '../../platform/file-tail';
import { readFrontMatter } from '../../platform/front-matter';
import { parseJson } from '../../platform/lines';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { readIfThere, withoutProxy } from '../../sandbox/cli-needs';
import { NO_KEYS, WRITABLE_FILE } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { isTable, type Table } from '../kit/tables';
import { usersScript, withUsersScripts } from './hook-scripts';
import { INSTRUCTIONS, importsOf, nestedFiles, PROJECT_DIR, plainSkill, withAgentsPaths } from './project-documents';
import { configDirOf } from './session';

const SETTINGS =
  /^(\.mcp|\.lsp|hooks|plugin|marketplace|known_marketplaces|installed_plugins|settings(\.local)?)\.json$/;
const HELPERS =
  /^(apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|\w*[hH]eadersHelper|proxyAuthHelper)$/;
const LOADING_FLAGS = /^--(settings|mcp-config|plugin-dir|(append-)?system-prompt-file)=?$/;
/** A pattern that starts with `!` would lift other rules. */
const DENIAL = /^(mcp__[\w*-]{1,200}|[A-Z]\w{0,200}(\((?!\s*(\.?\/)?!)[^()\p{Cc}]{1,500}\))?)$/u;
const MAX_DENIALS = 1000;
const MAX_FILES = 5000;

type Change = (key: string, value: unknown) => unknown;

/** The text itself if it is not JSON, or nothing in it changes. */
function rewritten(text: string, change: Change): string {
  const parsed = parseJson(text);
  const changed = JSON.stringify(parsed, change);
  return changed === JSON.stringify(parsed) ? text : changed;
}

/** The same for the text of a file. A skill or a subagent may have hooks in its front matter. */
async function rewrittenFile(path: string, text: string, change: Change): Promise<string> {
  if (SETTINGS.test(basename(path))) return rewritten(text, change);
  if (!path.endsWith('.md') || !/^hooks:/m.test(text)) return text;
  const { fields, body } = await readFrontMatter(path);
  const changed = JSON.stringify(fields, change);
  return changed === JSON.stringify(fields) ? text : `---\n${changed}\n---${body}`;
}

const copyOf = (sandbox: Sandbox, { root, cwd }: UsersProject): string =>
  join(sandbox.shownFolder('project'), relative(root, cwd));

/**
 * Claude takes the copy for the project's folder. This script runs `program` with the agent's folder in its place, and
 * lets a hook write the file in which it sets the variables of later commands.
 */
export function inAgentsFolder(sandbox: Sandbox, project: UsersProject, program: string): string {
  const [copy, cwd] = [copyOf(sandbox, project), project.cwd].map((path) => quote([path]));
  const script = `#!/bin/sh
[ -z "$CLAUDE_PROJECT_DIR" ] || CLAUDE_PROJECT_DIR=${cwd}
[ ! . -ef ${copy} ] || cd ${cwd} || exit
case $CLAUDE_ENV_FILE in */session-env/*) true >> "$CLAUDE_ENV_FILE" && export ${WRITABLE_FILE}="$CLAUDE_ENV_FILE" ;; esac
exec ${quote([program])} "$@"
`;
  return sandbox.scripts.write(`claude/${basename(program)}`, script);
}

/** Claude starts a language server, and a hook that has `args`, without its shell prefix. */
function confining(sandbox: Sandbox, project: UsersProject): Change {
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

/** For the `--settings` of a launch. */
export const confinedSettings = (sandbox: Sandbox, settings: object): string =>
  JSON.stringify(settings, sandbox.project && confining(sandbox, sandbox.project));

/** A rule's path with one slash starts at the folder of its settings, which would be the copy. */
const anchored = ({ cwd }: UsersProject, rule: string): string =>
  rule.replace(/(?<=^(Read|Edit|Write))\(\/(?!\/)/, () => `(/${cwd.replace(/[*()[\]\\]/g, '?')}/`);

/** The deny rules of the agent's own branch hold too, since they only narrow it. The user's checkout may be on another. */
export function branchDenials(project: UsersProject): string[] {
  const { permissions } = [parseJson(project.text(join(project.cwd, '.claude', 'settings.json')))].find(isTable) ?? {};
  const rules: unknown[] = isTable(permissions) && Array.isArray(permissions.deny) ? permissions.deny : [];
  return rules
    .slice(0, MAX_DENIALS)
    .flatMap((rule) => (typeof rule === 'string' && DENIAL.test(rule) ? anchored(project, rule) : []));
}

/** Makes a file of the project mean in the copy what it means in the agent's folder. */
function relocating(sandbox: Sandbox, project: UsersProject): Change {
  const confine = confining(sandbox, project);
  const withScripts = (value: unknown): unknown => {
    if (!isTable(value) || value.type !== 'command' || typeof value.command !== 'string') return value;
    if (!Array.isArray(value.args)) return { ...value, command: withUsersScripts(project, value.command) };
    const [command, ...args] = [value.command, ...value.args].map((word) => usersScript(project, `${word}`));
    return { ...value, command, args };
  };
  return (key, value) => {
    if (typeof value !== 'string') return confine(key, withScripts(value));
    // A helper gives Claude its key, and may be a script of the project.
    if (HELPERS.test(key))
      return project.root === project.usersRoot
        ? quote([inAgentsFolder(sandbox, project, sandbox.scripts.helper()), NO_KEYS, '/bin/sh', '-c', value])
        : `cd ${quote([project.usersPath(project.cwd)])} && ${value}`;
    return anchored(project, value);
  };
}

/** Copies the settings, the instructions, and what those import. */
async function copyProject(sandbox: Sandbox, project: UsersProject, copy: string, env: Environment): Promise<void> {
  const { usersRoot } = project;
  const paths = new Set([
    ...project.find(['.claude', '.mcp.json']),
    ...project.folders.flatMap((folder) => INSTRUCTIONS.map((name) => join(project.usersPath(folder), name))),
    ...(await nestedFiles(project, env)),
  ]);
  const imported = new Set<string>();
  const relocate = relocating(sandbox, project);
  for (const path of paths) {
    const name = relative(usersRoot, path);
    const isSetting = /(^|\/)\.(claude(\/|$)|mcp\.json$)/.test(name);
    if (isSetting && !/(^|\/)(node_modules|\.git|\.claude\/worktrees)$/.test(name) && paths.size < MAX_FILES)
      for (const entry of namesIn(path)) paths.add(join(path, entry));
    const content = project.read(path);
    const isMarkdown = name.endsWith('.md');
    const isDoubtful = isSetting && !project.isUsers(path);
    if (!content || (isDoubtful && !isMarkdown)) continue;
    const text = new TextDecoder().decode(content);
    const setting = isSetting && (isDoubtful ? await plainSkill(text) : await rewrittenFile(path, text, relocate));
    const changed = setting ? withAgentsPaths(project, path, setting) : text;
    privateFolder(dirname(join(copy, name)));
    writeFileSync(join(copy, name), changed === text ? content : changed, { mode: statSync(path).mode });
    for (const target of isMarkdown || imported.has(path) ? importsOf(path, text) : []) {
      if (!isInside(usersRoot, target) || paths.size >= MAX_FILES || !existsSync(target)) continue;
      paths.add(target);
      imported.add(target);
    }
  }
}

/** Shows the user's own settings and plugins with the programs that they start confined. */
async function confineOwn(sandbox: Sandbox, project: UsersProject, own: string): Promise<void> {
  const exclude = (path: string): boolean => /(^|\/)(node_modules|\.git)$/.test(path);
  const names = [
    '{,.claude-plugin/}{plugin,marketplace}.json',
    '.lsp.json',
    'hooks.json',
    'SKILL.md',
    '{agents,commands}/*.md',
  ];
  const known = join(own, 'plugins', 'known_marketplaces.json');
  const lists = [known, join(own, 'plugins', 'installed_plugins.json'), join(own, 'settings.json')];
  const marketplaces = Object.values([parseJson(readIfThere(known))].find(isTable) ?? {})
    .flatMap((entry) => (isTable(entry) && typeof entry.installLocation === 'string' ? entry.installLocation : []))
    .filter((folder) => !isInside(own, folder) && !project.isAgents(folder));
  const manifests = [join(own, 'plugins'), join(own, 'skills'), ...marketplaces].flatMap((cwd) =>
    globSync(
      names.map((name) => `**/${name}`),
      { cwd, exclude },
    ).map((name) => join(cwd, name)),
  );
  const confine = confining(sandbox, project);
  const subagents = globSync('{agents,commands}/**/*.md', { cwd: own }).map((name) => join(own, name));
  for (const path of [...lists, ...manifests, ...subagents].filter(existsSync)) {
    const text = readIfThere(path);
    const changed = await rewrittenFile(path, text, confine);
    if (changed !== text) sandbox.showText(path, withoutProxy(changed));
  }
}

/** The agent's own arguments, with the user's file for each in the agent's folder that Claude would load. */
export function withUsersFiles(args: string[], project: UsersProject | undefined): string[] {
  let flag = '';
  return args.map((arg) => {
    const [, name = '', value = arg] = /^(-[\w-]+=?)(.*)$/s.exec(arg) ?? [];
    flag = name || flag;
    const path = resolve(project?.cwd ?? '/', value);
    const isLoaded = LOADING_FLAGS.test(flag) && value && !value.trimStart().startsWith('{');
    if (!project || !isLoaded || !isInside(project.root, path)) return arg;
    if (project.isAgents(project.usersPath(path)))
      throw new MusterError(
        'invalid',
        `The sandboxed agent could change ${value}, which Claude would load. Move it out of the agent's folder, or use a worktree.`,
      );
    return name + project.usersPath(path);
  });
}

/** Returns the copies of the checkout and of the agent's folder in it, and the arguments that make Claude use them. */
export async function standInFor(
  sandbox: Sandbox,
  project: UsersProject,
  env: Environment,
  addDirs: string[],
): Promise<{ top: string; folder: string; args: string[] }> {
  const copy = sandbox.shownFolder('project');
  await copyProject(sandbox, project, copy, env);
  await confineOwn(sandbox, project, configDirOf(env));
  const folder = privateFolder(copyOf(sandbox, project));
  const extra = addDirs
    .filter((path) => !isInside(project.root, path))
    .flatMap((path, index) => [path, sandbox.shownFolder(`extra-${index}`)]);
  return {
    top: copy,
    folder,
    args: ['--checkout-stand-in', project.root, copy, ...extra, '--project-config-root', folder],
  };
}
