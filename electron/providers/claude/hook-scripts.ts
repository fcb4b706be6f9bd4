// A hook comes from the user's checkout, and its script may not be in the agent's worktree. A failing hook can block every tool.
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { UsersProject } from '../../sandbox/users-project';

/** The start of a path from the project's folder: the variable, or nothing at the start of a word. */
const START = /\$\{CLAUDE_PROJECT_DIR\}|\$CLAUDE_PROJECT_DIR\b|(?<=(?:^|\s)"?)(?=[\w.-]+\/)/g;
const SCRIPT = /\.((ba|z)?sh|py|rb|pl|php|[cm]?[jt]s)$/;

function isOnlyUsers(project: UsersProject, name: string): boolean {
  const path = resolve(project.cwd, `./${name}`);
  const users = project.usersPath(path);
  if (existsSync(path) || !project.isUsers(users)) return false;
  const stats = statSync(users);
  return stats.isFile() && (SCRIPT.test(name) || (stats.mode & 0o100) !== 0);
}

/** A word of a hook that has `args`, with the user's script for one that the agent's folder lacks. */
export function usersScript(project: UsersProject, word: string): string {
  const name = word.replace(/^\$\{CLAUDE_PROJECT_DIR\}\//, '');
  return /^[^/].*\//.test(word) && isOnlyUsers(project, name) ? resolve(project.usersPath(project.cwd), name) : word;
}

/** The same for each script in a shell line. */
export function withUsersScripts(project: UsersProject, line: string): string {
  return line.replace(START, (start, at: number) => {
    const isQuoted = line.slice(0, at).split('"').length % 2 === 0;
    const [rest = ''] = (isQuoted ? /^[^"]*"?[^\s;&|)"]*/ : /^[^\s;&|)]*/).exec(line.slice(at + start.length)) ?? [];
    if (!isOnlyUsers(project, rest.replaceAll('"', ''))) return start;
    const folder = project.usersPath(project.cwd).replace(isQuoted ? /["$`\\]/g : /[^\w/.-]/gu, '\\$&');
    return start ? folder : `${folder}/`;
  });
}
