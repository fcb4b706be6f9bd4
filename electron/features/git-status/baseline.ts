import { changedSubmodules } from '../../git/restore';
import type { Git } from '../../git/run';
import type { Snapshot, SubmoduleChange } from '../../git/snapshot';
import type { History } from '../checkpoints/checkpoint';
import { withEditsBetween } from '../checkpoints/turn-changes';

/** What an agent in place is compared with: its folder's files as they would be without its turns. */
interface Baseline {
  /** Changes whenever `tree` would give another answer for the same files. */
  key: string;
  /** The submodules that the agent's turns changed. */
  submodules: SubmoduleChange[];
  tree(git: Git): Promise<string>;
}

/** Undefined for a shell, whose changes are the user's, and before the first snapshot. */
export function baselineOf(
  { baseline, idle, list, unread = [] }: History,
  present: Snapshot,
  hasOpenTurn: boolean,
): Baseline | undefined {
  if (!baseline || !idle) return undefined;
  const isInTurn = hasOpenTurn || unread.length > 0;
  const from = isInTurn ? present.tree : idle.snapshot.tree;
  const steps = [...list, ...(isInTurn ? [{ before: idle.snapshot, after: present }] : [])];
  const own = new Set(steps.flatMap(({ before, after }) => changedSubmodules(before, after)));
  return {
    key: `${baseline} ${from}`,
    submodules: present.submodules?.filter(({ path }) => own.has(path)) ?? [],
    tree: (git) => withEditsBetween(git, baseline, from, present.tree),
  };
}
