// Works out which of the changes between two snapshots are an agent's own.
import { join } from 'node:path';
import { MAX_TURN_FILES } from '../../../shared/contract/limits';
import type { AgentHandle } from '../../agents/handle';
import { type Checkout, parentsOf } from '../../git/checkout';
import { changedFiles } from '../../git/diff';
import { isSameSnapshot, type Snapshot } from '../../git/snapshot';
import { findMergeBase } from '../worktrees/base-branches';
import { mergeBaseOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { Checkpoint, IdleSnapshot } from './checkpoint';
import type { CheckpointHistory } from './history';
import {
  type IncomingChange,
  incomingFromBase,
  incomingFromReflog,
  shownTrees,
  snapshotWith,
  withEditsBetween,
  withIncoming,
  writtenAfter,
} from './turn-changes';

interface EndedTurn {
  start: IdleSnapshot;
  end: IdleSnapshot;
  incoming: IncomingChange[];
  /** The key of its last row. */
  key: string;
  endedAt: number;
}

/** Undefined if the turn changed no file. `own` lists its files, unless another agent may have changed some of them. */
export async function buildCheckpoint(
  history: CheckpointHistory,
  copy: WorkingCopy,
  checkout: Checkout,
  { start, end, incoming, key, endedAt }: EndedTurn,
): Promise<{ checkpoint: Checkpoint; own?: { files: string[] } } | undefined> {
  const git = checkout.storeGit;
  const { snapshot: after, at, heads } = end;
  // Where an incoming change conflicts, an undo keeps the resolution in a worktree, and the user's own text in place.
  const fallback = copy.worktree ? after : start.snapshot;
  const before = await snapshotWith(
    git,
    start.snapshot,
    await withIncoming(git, start.snapshot.tree, incoming, fallback.tree),
  );
  const seq = copy.agent.transcript.seqOf(key);
  if (seq === undefined || isSameSnapshot(before, after)) return undefined;
  const made = await shownTrees(git, before, after);
  const changed = await changedFiles(git, ...made);
  const paths = changed.flatMap(({ path, status }) => (status === 'deleted' ? [] : path));
  const late = await writtenAfter(checkout, paths, endedAt);
  const checkpoint: Checkpoint = {
    row: { seq, key },
    startedAt: start.at,
    at,
    files: changed.length,
    made,
    before,
    after,
    heads,
  };
  if (late.length > 0) checkpoint.disputed = { undo: late };
  checkpoint.alongside = concurrentAgents(history, copy, checkout, checkpoint);
  const files = paths.slice(0, MAX_TURN_FILES).map((path) => join(checkout.root, path));
  return { checkpoint, own: checkpoint.alongside.length === 0 ? { files } : undefined };
}

/** What other people's commits brought into the files, between a snapshot and the commits `heads`. */
export async function incomingSince(
  { worktree }: WorkingCopy,
  checkout: Checkout,
  since: IdleSnapshot,
  heads: string[],
): Promise<IncomingChange[]> {
  if (!since.heads || since.heads.join() === heads.join()) return [];
  if (!worktree) return incomingFromReflog(checkout.git, since, heads);
  return incomingFromBase(
    await findMergeBase(worktree, checkout, since.heads),
    await findMergeBase(worktree, checkout, heads),
  );
}

/** The baseline of an agent in place, with the edits made since its last snapshot. */
export async function baselineAt(
  history: CheckpointHistory,
  { agent, worktree }: WorkingCopy,
  checkout: Checkout,
  present: Snapshot,
): Promise<string | undefined> {
  if (agent.record.kind !== 'agent' || worktree) return undefined;
  const { idle, baseline, start } = history.of(agent);
  if (!idle) return present.tree;
  const git = checkout.storeGit;
  // Without a stored baseline, every change since the agent's first commit counts as its own.
  const known = baseline ?? (await mergeBaseOf(git, parentsOf(await checkout.state()), start)).tree;
  return withEditsBetween(git, known, idle.snapshot.tree, present.tree);
}

/** The names of the other agents that changed files in the same folder while this turn ran. */
export function concurrentAgents(
  history: CheckpointHistory,
  copy: WorkingCopy,
  { root }: Checkout,
  { startedAt, at, alongside = [] }: Checkpoint,
): string[] {
  const didOverlap = (other: AgentHandle): boolean => {
    const { state, kind } = other.record;
    if (other === copy.agent || kind === 'shell') return false;
    if ((state.turn?.startedAt ?? at) < at) return true;
    const endedAt = state.lastTurn?.at ?? 0;
    if (kind === 'mirror') return endedAt > startedAt && endedAt < at;
    return history.of(other).list.some((its) => its.row && its.startedAt < at && its.at > startedAt);
  };
  const names = copy.agentsIn(root).flatMap((other) => (didOverlap(other) ? other.record.name : []));
  return [...new Set([...alongside, ...names])];
}
