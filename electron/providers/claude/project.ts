// A sandboxed Claude takes the project's settings and instructions from a copy of the user's, and not from the agent's folder.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { MusterError } from '../../../shared/contract/errors';
import { namesIn } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { NO_KEYS } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { MAX_DENIALS, readBranchFile } from '../kit/branch-files';
import { keyHelperLine } from '../kit/key-helpers';
import { isTable, tableOf } from '../kit/tables';
import { type Change, confining, copyOf, HELPERS, inAgentsFolder, rewrittenFile } from './confined';
import { usersScript, withUsersScripts } from './hook-scripts';
import { INSTRUCTIONS, importsOf, nestedFiles, plainSkill, withAgentsPaths } from './project-documents';

const LOADING_FLAGS = /^--(settings|mcp-config|plugin-dir|(append-)?system-prompt-file)=?$/;
/** A pattern that starts with `!` would lift other rules. */
const DENIAL = /^(mcp__[\w*-]{1,200}|[A-Z]\w{0,200}(\((?!\s*(\.?\/)?!)[^()\p{Cc}]{1,500}\))?)$/u;
const MAX_FILES = 5000;

/** A rule's path with one slash starts at the folder of its settings, which would be the copy. */
const anchored = ({ cwd }: UsersProject, rule: string): string =>
  rule.replace(/(?<=^(Read|Edit|Write))\(\/(?!\/)/, () => `(/${cwd.replace(/[*()[\]\\]/g, '?')}/`);

/** The deny rules of the agent's own branch hold too, since they only narrow it. The user's checkout may be on another. */
export function branchDenials(project: UsersProject): string[] {
  const { permissions } = tableOf(readBranchFile(project, join(project.cwd, '.claude', 'settings.json'), parseJson));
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
        : keyHelperLine(sandbox, project, value);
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
