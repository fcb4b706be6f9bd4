// Makes the checkpoint of a turn that has ended, from the files at its start and at its end.
import { join } from 'node:path';
import { MAX_TURN_FILES } from '../../../shared/contract/limits';
import type { Supervisor } from '../../agents/supervisor';
import type { Checkout } from '../../git/checkout';
import { changedFiles } from '../../git/diff';
import { isSameSnapshot } from '../../git/snapshot';
import type { Work } from '../worktrees/work';
import type { Checkpoint, Moment } from './checkpoint';
import {
  type Intake,
  intakesFromBase,
  intakesFromMoves,
  shownTrees,
  snapshotWith,
  withIntakes,
  writtenAfter,
} from './turn-changes';

/** The other agents that changed files in the same folder while this turn ran. */
export function overlapping(
  work: Work,
  agent: Supervisor,
  { root }: Checkout,
  { startedAt, at, alongside = [] }: Checkpoint,
): string[] {
  const didOverlap = (other: Supervisor): boolean => {
    const { state, mirror } = other.record;
    if (other === agent || (!mirror && other.provider.kind === 'shell')) return false;
    if ((state.turn?.startedAt ?? at) < at) return true;
    const endedAt = state.lastTurn?.at ?? 0;
    if (mirror) return endedAt > startedAt && endedAt < at;
    return work.checkpoints.history(other).list.some((its) => its.row && its.startedAt < at && its.at > startedAt);
  };
  const names = work.agentsIn(root).flatMap((other) => (didOverlap(other) ? other.record.name : []));
  return [...new Set([...alongside, ...names])];
}

export async function intakesSince(
  work: Work,
  agent: Supervisor,
  checkout: Checkout,
  since: Moment,
  heads: string[],
): Promise<Intake[]> {
  if (!since.heads || since.heads.join() === heads.join()) return [];
  const worktree = work.worktrees.around(agent.record.cwd);
  if (!worktree) return intakesFromMoves(checkout.git, since, heads);
  return intakesFromBase(
    await work.sources.forkOf(worktree, checkout, since.heads),
    await work.sources.forkOf(worktree, checkout, heads),
  );
}

/** Nothing if the turn changed no file. `own` has its files, unless another agent may have changed some of them. */
export async function checkpointOfTurn(
  work: Work,
  agent: Supervisor,
  checkout: Checkout,
  {
    start,
    end,
    intakes,
    key,
    endedAt,
  }: { start: Moment; end: Moment; intakes: Intake[]; key: string; endedAt: number },
): Promise<{ checkpoint: Checkpoint; own?: { files: string[] } } | undefined> {
  const git = checkout.storeGit;
  const { snapshot: after, at, heads } = end;
  // Where an intake clashes, a worktree keeps the resolution, and the user's folder the user's own text.
  const fallback = work.worktrees.around(agent.record.cwd) ? after : start.snapshot;
  const before = await snapshotWith(
    git,
    start.snapshot,
    await withIntakes(git, start.snapshot.tree, intakes, fallback.tree),
  );
  const seq = agent.ledger.seqOf(key);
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
  checkpoint.alongside = overlapping(work, agent, checkout, checkpoint);
  const files = paths.slice(0, MAX_TURN_FILES).map((path) => join(checkout.root, path));
  return { checkpoint, own: checkpoint.alongside.length === 0 ? { files } : undefined };
}
