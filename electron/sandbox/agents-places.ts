// Where an agent can write, and so where its CLI must find nothing to load.
import { isInside, realPathOf } from '../platform/real-paths';
import type { CommandLimits } from './command-shell';
import { accessTo, type FilePolicy } from './policy';

/** A login has copies and journals beside it. */
export const isAtOrBeside = (secret: string, path: string): boolean =>
  path.startsWith(secret) && /^([/.-]|$)/.test(path.slice(secret.length));

export class AgentsPlaces {
  /** Besides /tmp. */
  readonly writable: string[];
  private readonly files: FilePolicy;
  private readonly hidden: string[];

  constructor(files: FilePolicy, { writable, hidden }: CommandLimits, project?: { root: string; usersRoot: string }) {
    // The worktree of a read-only agent is another agent's.
    const worktree = project && project.root !== project.usersRoot ? [project.root] : [];
    this.writable = [...writable, ...worktree].filter((path) => path !== '/tmp');
    this.files = files;
    this.hidden = [...hidden, '/proc'];
  }

  /** Whether the agent can change what is at this path. */
  has(given: string): boolean {
    const { readable, readOnly } = this.files;
    return [given, realPathOf(given)].some((path) => {
      const isIn = (folders: string[]): boolean => folders.some((folder) => isInside(folder, path));
      return (isIn(this.writable) || (isIn(['/tmp']) && !isIn(readable))) && !isIn(readOnly);
    });
  }

  /** Whether a real path is hidden from the agent's commands. */
  isHidden(path: string): boolean {
    return accessTo(this.files, path) === 'none' || this.hidden.some((secret) => isAtOrBeside(secret, path));
  }
}
