// A program that gives a CLI its key needs the CLI's login, so it must not run where it would find the agent's files.
import { homedir } from 'node:os';
import { quote } from 'shell-quote';
import { isInside } from '../../platform/real-paths';
import { NO_KEYS } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';

/** Whether a shell line has the whole path of something in the agent's checkout. */
function namesAgentsFile(project: UsersProject, line: string): boolean {
  const plain = line.replace(/["'\\]/g, '').replace(/(~|\$HOME|\$\{HOME\})(?=\/)/g, () => homedir());
  const ends = plain.split(project.root).slice(1);
  const paths = ends.map((end) => project.root + end.split(/[\s;&|)]/)[0]);
  return paths.some((path) => isInside(project.root, path) && project.isAgents(path));
}

/**
 * Makes a shell line run in the user's checkout, or in an empty folder if the agent works in that. A line that would
 * still reach the agent's files runs as one of its commands.
 */
export function keyHelperLine(sandbox: Sandbox, project: UsersProject, line: string): string {
  if (namesAgentsFile(project, line)) return quote([sandbox.scripts.helper(), NO_KEYS, '/bin/sh', '-c', line]);
  const checkout = project.root === project.usersRoot ? [] : [project.usersPath(project.cwd), project.usersRoot];
  const folder = checkout.find((path) => project.isUsers(path)) ?? sandbox.shownFolder('empty');
  return `cd ${quote([folder])} || exit; ${line}`;
}
