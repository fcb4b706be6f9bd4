import { MusterError } from '../../shared/errors';
import { listed } from '../../shared/text';
import type { Undone } from '../../shared/work';
import type { Supervisor } from '../agents/supervisor';
import type { Checkout } from '../workspaces/git/checkout';
import type { FileRange } from '../workspaces/git/diff';
import { type Change, type Restored, restore } from '../workspaces/git/restore';
import { type HunkRange, reverted } from '../workspaces/git/revert';
import type { Snapshot } from '../workspaces/git/snapshot';
import type { Checkpoint } from './checkpoints';
import type { Work } from './work';

const LOOKED_BACK_ROWS = 500;
const NAMED_FILES = 30;

type Direction = 'undo' | 'redo';

/** Takes changes back out of an agent's files, and puts them in again. */
export class Undo {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  step(agent: Supervisor, direction: Direction, { seq, force }: { seq?: number; force: boolean }): Promise<Undone> {
    const { checkpoints } = this.work;
    return this.atRest(agent, async (checkout) => {
      const checkpoint = this.find(agent, direction, seq);
      const { row, before, after } = checkpoint;
      const isUndo = direction === 'undo';
      const others = isUndo && row && !force ? checkpoints.overlapping(agent, checkpoint) : [];
      if (others.length > 0)
        throw new MusterError(
          'needs-confirmation',
          `${listed(others)} worked in the same folder during that turn, and those edits would be undone too.`,
        );

      const [from, to] = isUndo ? [after, before] : [before, after];
      const backTo = isUndo && row ? checkpoint.startedAt : undefined;
      const { files, kept } = await this.change(agent, checkout, { from, to, force, backTo }, (present, result) =>
        isUndo
          ? { ...checkpoint, before: result, after: present, undoneAt: Date.now() }
          : { ...checkpoint, before: present, after: result, undoneAt: undefined },
      );
      if (row) checkpoints.mark(agent, row.key, { state: isUndo ? 'undone' : 'saved', files: checkpoint.files });
      const what = `${isUndo ? 'undid' : 'redid'} ${row ? 'the changes of a turn' : 'a revert'}`;
      const where = files.length > 0 ? `, in ${listed(files, NAMED_FILES)}` : '';
      const left = kept.length > 0 ? ` ${listed(kept)} stayed, because git does not hold what is there.` : '';
      this.work.report(
        agent,
        `You ${what}${where}.${left}`,
        `The person ${what}${where}. Read those files again before you rely on them.`,
      );
      return { seq: row?.seq, files, kept };
    });
  }

  revert(agent: Supervisor, range: FileRange, hunk: HunkRange | undefined): Promise<Undone> {
    return this.atRest(agent, async (checkout) => {
      const tree = await reverted(checkout, range, hunk);
      const at = Date.now();
      const { quirks } = await checkout.snapshot();
      const change = { from: { tree: range.to, quirks }, to: { tree, quirks } };
      const { files, kept } = await this.change(agent, checkout, change, (before, after) => ({
        startedAt: at,
        at,
        files: 1,
        made: [range.to, tree],
        before,
        after,
      }));
      const what = `reverted ${hunk ? `the change at line ${hunk.newStart} of` : 'the changes to'} ${listed([range.path])}.`;
      this.work.report(agent, `You ${what}`, `The person ${what}`);
      return { files, kept };
    });
  }

  private atRest<Result>(agent: Supervisor, act: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    return this.work.checkpoints.inTurn(agent, async () => {
      const checkout = await this.work.requireCheckout(agent);
      if (agent.record.state.turn)
        throw new MusterError(
          'in-use',
          `${agent.record.name} is in the middle of a turn; wait for it, or interrupt it.`,
        );
      return act(checkout).finally(() => this.work.survey.soon(agent));
    });
  }

  /** The checkpoint is stored before any file is touched, and again with the true result. */
  private async change(
    agent: Supervisor,
    checkout: Checkout,
    change: Change,
    describe: (present: Snapshot, result: Snapshot) => Checkpoint,
  ): Promise<Restored> {
    const { checkpoints } = this.work;
    let present = change.from;
    const store = (result: Snapshot): Promise<void> => {
      const checkpoint = describe(present, result);
      const others = checkpoints.history(agent).list.filter(({ at }) => at !== checkpoint.at);
      const list = [...others, checkpoint].sort((a, b) => a.at - b.at);
      return checkpoints.store(agent, checkout, { list, idle: { snapshot: result, at: Date.now() } });
    };
    const save = (found: Snapshot): Promise<void> => {
      present = found;
      return store(change.to);
    };
    const restored = await checkout.inTurn(() => restore(checkout, { ...change, save }));
    await store(restored.result);
    return restored;
  }

  private find(agent: Supervisor, direction: Direction, seq: number | undefined): Checkpoint {
    const { id, name } = agent.record;
    const { list } = this.work.checkpoints.history(agent);
    const possible = list.filter(
      ({ undoneAt, row }) =>
        (undoneAt === undefined) === (direction === 'undo') && (seq === undefined || row?.seq === seq),
    );
    const found = possible.sort((a, b) => (a.undoneAt ?? a.at) - (b.undoneAt ?? b.at)).at(-1);
    // An earlier turn must not be undone in the place of one that was not saved.
    const { rows } = this.work.store.transcripts.page(
      id,
      seq === undefined ? { limit: LOOKED_BACK_ROWS } : { after: seq - 1, limit: 1 },
    );
    const unsaved = rows.findLast(
      (row) => row.kind === 'turn' && row.checkpoint?.state === 'none' && row.at > (found?.at ?? 0),
    );
    if (direction === 'undo' && unsaved?.kind === 'turn' && unsaved.checkpoint?.state === 'none')
      throw new MusterError(
        'no-checkpoint',
        `That turn of ${name} has no checkpoint: ${unsaved.checkpoint.reason.replace(/\.$/, '')}.`,
      );
    if (!found)
      throw new MusterError(
        'nothing-to-do',
        `${name} has nothing to ${direction}${seq === undefined ? '' : ` at row ${seq}`}.`,
      );
    return found;
  }
}
