import type { UsersProject } from '../../sandbox/users-project';

/** The most denials that are taken from the agent's own branch. */
export const MAX_DENIALS = 1000;

/** Parses a file that the agent can write. Undefined if it cannot be read or parsed, so that it stops no launch. */
export function readBranchFile<T>(project: UsersProject, path: string, parse: (text: string) => T): T | undefined {
  try {
    return parse(project.text(path));
  } catch {
    return undefined;
  }
}
