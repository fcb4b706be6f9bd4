import type { Policy } from './team';

export interface Workspace {
  id: string;
  /** With symbolic links resolved. */
  path: string;
  name: string;
  trusted: boolean;
  /** Only one agent at a time may write in it. */
  isLocked: boolean;
  policy: Policy;
  /** The checked-out branch, in a git repository. */
  branch?: string;
  /** Why the folder cannot be used now, naming its path. */
  problem?: string;
}
