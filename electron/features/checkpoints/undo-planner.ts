import { join, posix } from 'node:path';
import type { UndoPreview } from '../../../shared/contract/checkpoints/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Checkout } from '../../git/checkout';
import { changedPaths } from '../../git/diff';
import { planRestore, type RestorePlan } from '../../git/restore';
import type { Transcripts } from '../../store/transcripts';
import type { WorkingCopy } from '../worktrees/working-copy';
import { requireNoTurn } from '../worktrees/working-copy';
import { requireBaseKept } from './base-guard';
import type { Checkpoint, Direction } from './checkpoint';
import { concurrentAgents } from './checkpoint-builder';
import type { CheckpointHistory } from './history';

/** How far back the transcript is searched for a turn that has no checkpoint. */
const SEARCHED_ROWS = 500;

type Selection = Pick<CommandParams<'turn.undo'>, 'checkpoint' | 'seq' | 'keep'>;

interface PlannedUndo {
  checkout: Checkout;
  checkpoint: Checkpoint;
  restore: RestorePlan;
  preview: UndoPreview;
}

interface Deps {
  transcripts: Transcripts;
  history: CheckpointHistory;
}

/** Works out what an undo or a redo would change, and what it would put at risk. It writes nothing. */
export class UndoPlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async plan(copy: WorkingCopy, direction: Direction, selection: Selection): Promise<PlannedUndo> {
    const { agent } = copy;
    const { keep } = selection;
    const checkout = await copy.checkout();
    requireNoTurn(agent);
    const checkpoint = this.findCheckpoint(agent, direction, selection);
    const { row, before, after, startedAt, disputed } = checkpoint;
    const undoesTurn = direction === 'undo' && row !== undefined;
    const [from, to] = direction === 'undo' ? [after, before] : [before, after];
    const paths = await changedPaths(checkout.storeGit, from.tree, to.tree);
    const files =
      undoesTurn && agent.record.kind === 'agent'
        ? this.matchWithToolCalls(agent, checkout, row.seq, paths)
        : paths.map((path) => ({ path, isUnnamed: false, isKept: false }));
    const unknown = keep?.filter((path) => !paths.includes(path)) ?? [];
    if (unknown.length > 0)
      throw new MusterError('not-found', `${listed(unknown)} is not among the files to ${direction}.`);
    const except = keep ?? files.flatMap(({ path, isKept }) => (isKept ? path : []));
    const restore = await planRestore(checkout, { from, to, except, backTo: undoesTurn ? startedAt : undefined });
    await requireBaseKept(copy, checkout, restore, checkpoint.laterHeads ?? checkpoint.heads);
    const earlierClashes = disputed?.[direction]?.filter((path) => !except.includes(path)) ?? [];
    const preview = {
      checkpoint: checkpoint.at,
      seq: row?.seq,
      tree: restore.present.tree,
      files,
      clashes: [...new Set([...restore.clashes, ...earlierClashes])],
      alongside: undoesTurn ? concurrentAgents(this.deps.history, copy, checkout, checkpoint) : [],
      busy: copy.writersIn(checkout.root, { withMirrors: true }).map(({ record }) => record.name),
    };
    return { checkout, checkpoint, restore, preview };
  }

  /** If the turn only read files and edited them by name, it cannot have changed one that no tool call names. */
  private matchWithToolCalls(
    agent: AgentHandle,
    { root }: Checkout,
    seq: number,
    paths: string[],
  ): UndoPreview['files'] {
    const calls = this.deps.transcripts.callsOfTurn(agent.record.id, seq);
    const writing = calls.filter(({ tool }) => tool !== 'read' && tool !== 'search');
    const [end] = this.deps.transcripts.page(agent.record.id, { after: seq - 1, limit: 1 }).rows;
    // After a crash, its last calls may never have been reported.
    const hasEveryCall = end?.kind === 'turn' && end.failure?.kind !== 'crash';
    const namesEveryFile = hasEveryCall && writing.every(({ tool, files }) => tool === 'edit' && files?.length);
    const written = new Set(writing.flatMap(({ files = [] }) => files));
    const titles = writing.map(({ title }) => title).join('\n');
    return paths.map((path) => {
      const isUnnamed = !written.has(join(root, path)) && !titles.includes(posix.basename(path));
      return { path, isUnnamed, isKept: isUnnamed && namesEveryFile };
    });
  }

  private findCheckpoint(agent: AgentHandle, direction: Direction, { checkpoint, seq }: Selection): Checkpoint {
    const { id, name } = agent.record;
    const { list } = this.deps.history.of(agent);
    const candidates = list.filter(
      ({ undoneAt, row, at }) =>
        (undoneAt === undefined) === (direction === 'undo') &&
        at === (checkpoint ?? at) &&
        (seq === undefined || row?.seq === seq),
    );
    const found = candidates.sort((a, b) => (a.undoneAt ?? a.at) - (b.undoneAt ?? b.at)).at(-1);
    // If the last turn has no checkpoint, an earlier turn must not be undone instead.
    const range = seq === undefined ? { limit: SEARCHED_ROWS } : { after: seq - 1, limit: 1 };
    const { rows } =
      direction === 'undo' && checkpoint === undefined ? this.deps.transcripts.page(id, range) : { rows: [] };
    const unsaved = rows.findLast(
      (row) => row.kind === 'turn' && row.checkpoint?.state === 'none' && row.at > (found?.at ?? 0),
    );
    if (unsaved?.kind === 'turn' && unsaved.checkpoint?.state === 'none')
      throw new MusterError(
        'no-checkpoint',
        `That turn of ${name} has no checkpoint: ${unsaved.checkpoint.reason.replace(/\.$/, '')}.`,
      );
    if (found) return found;
    const isDone = list.some(({ at }) => at === checkpoint);
    const atRow = seq === undefined ? '' : ` at row ${seq}`;
    throw new MusterError(
      'nothing-to-do',
      isDone ? `That has been ${direction}ne already.` : `${name} has nothing to ${direction}${atRow}.`,
    );
  }
}
