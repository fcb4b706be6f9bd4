// The instructions, skills and commands in a sandboxed Claude's copy of a project.
import { existsSync, globSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { gitDirOf } from '../../git/worktree';
import { namesIn } from '../../platform/file-tail';
import { parseFrontMatter } from '../../platform/front-matter';
import { decodePath } from '../../platform/path-bytes';
import type { Environment } from '../../platform/spawn';
import { outsideGit } from '../../sandbox/git/outside-git';
import type { UsersProject } from '../../sandbox/users-project';

export const INSTRUCTIONS = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md'];
export const PROJECT_DIR = /\$\{CLAUDE_PROJECT_DIR\}/g;
const SKILL_DIR = /\$\{CLAUDE_SKILL_DIR\}/g;
const IMPORT = /(?<![^\s*_~[>|])@((?:[^\s\\#*|\]]|\\ )+)/g;
const FRONT_MATTER = /^(?:\s*---.*?\n---[^\n]*\n?)?/s;
/** The fields that start no program, and widen no permission. */
const PLAIN_FIELDS = `name description when_to_use argument-hint arguments disable-model-invocation user-invocable paths
  tools disallowedTools disallowed-tools model effort context agent`.split(/\s+/);
const MAX_SEARCHED_PATHS = 20_000;

/** The instructions and `.claude` files below the top of the user's checkout. */
export async function nestedFiles({ usersRoot }: UsersProject, env: Environment): Promise<string[]> {
  const place = { root: usersRoot, gitDir: gitDirOf(usersRoot), env };
  const list = async (...args: string[]): Promise<string[]> =>
    (await outsideGit(place, ['ls-files', '-z', ...args])).split('\0').filter(Boolean).map(decodePath);
  const patterns = [...INSTRUCTIONS, '.claude/**'].map((name) => `:(glob)*/**/${name}`);
  const inRepository = async (): Promise<string[]> => [
    ...(await list('--recurse-submodules', '--', ...patterns)),
    // This enters no folder that is untracked as a whole, such as node_modules.
    ...(await list('--others', '--directory')).filter((name) => INSTRUCTIONS.includes(basename(name))),
  ];
  let searched = 0;
  const exclude = (path: string): boolean => basename(path) === 'node_modules' || searched++ > MAX_SEARCHED_PATHS;
  const inPlainFolder = (): string[] => globSync(`*/**/{${INSTRUCTIONS}}`, { cwd: usersRoot, exclude });
  return (await inRepository().catch(inPlainFolder)).map((name) => join(usersRoot, name));
}

/** The paths that the file at `path` may import. Claude reads it as Markdown, so emphasis around one is not part of it. */
export const importsOf = (path: string, text: string): string[] =>
  [...text.matchAll(IMPORT)]
    .flatMap(([, name = '']) => [name, name.replace(/([_~]+\W*|<.*)$/, '')])
    .map((name) => resolve(dirname(path), name.replaceAll('\\ ', ' ')));

/** The front matter of a skill can start programs, so of one that the agent can write only the plain fields are kept. */
export async function plainSkill(text: string): Promise<string> {
  const { fields, body } = await parseFrontMatter(text.replaceAll('\r\n', '\n'));
  const lines = PLAIN_FIELDS.flatMap((key) => (key in fields ? `${key}: ${JSON.stringify(fields[key])}\n` : []));
  // Three dashes in a value would end the front matter.
  return `---\n${lines.join('').replaceAll('--', '-\\u002d')}---\n${body}`;
}

/** Claude would name the copy in a skill, a command or a subagent, and a script there has no project around it. */
export function withAgentsPaths(project: UsersProject, path: string, text: string): string {
  const name = relative(project.usersRoot, path);
  if (!/(^|\/)\.claude\/(skills|commands|agents)\/.*\.md$/.test(name)) return text;
  const [matter = ''] = FRONT_MATTER.exec(text) ?? [];
  const body = text.slice(matter.length).replace(PROJECT_DIR, () => project.cwd);
  const folder = dirname(join(project.root, name));
  const files = basename(name) === 'SKILL.md' ? namesIn(dirname(path)).filter((file) => !file.endsWith('.md')) : [];
  if (files.length === 0 || !files.every((file) => existsSync(join(folder, file)))) return matter + body;
  return `${matter}${body.replace(SKILL_DIR, () => folder)}\n\nThe base directory above is a copy. Run this skill's scripts from ${folder}.\n`;
}
