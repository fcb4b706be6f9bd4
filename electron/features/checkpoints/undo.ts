import { join, posix } from 'node:path';
import type { Undone, UndoPreview, UndoRisks } from '../../../shared/contract/checkpoints/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { counted, listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { type Checkout, parentsOf } from '../../git/checkout';
import { changedPaths } from '../../git/diff';
import { resolve } from '../../git/refs';
import { planRestore, type RestorePlan } from '../../git/restore';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import type { Work } from '../worktrees/work';
import { requireBaseSpared } from './base-changes';
import type { Checkpoint, Direction } from './checkpoint';
import { type Rewrite, rewriteFiles } from './rewrite';
import { overlapping } from './turn-checkpoint';

const LOOKED_BACK_ROWS = 500;
const NAMED_FILES = 30;

type Target = Pick<CommandParams<'turn.undo'>, 'checkpoint' | 'seq'>;
type Params = Omit<CommandParams<'turn.undo'>, 'agent' | 'operationId' | 'seq'> & { checkpoint: number };
type Plan = Rewrite & Pick<Undone, 'unnamed' | 'kept'>;

/** Takes a turn's or a revert's changes back out of an agent's files, and puts them in again. */
export class Undo {
  private readonly work: Work;
  private readonly start: Record<Direction, StartOperation<Params, Undone>>;

  constructor(work: Work) {
    this.work = work;
    const define = (direction: Direction, doing: string, done: string): StartOperation<Params, Undone> =>
      work.operations.define<Params, Plan, Undone>(direction, {
        doing,
        isBrief: true,
        run: (context) => this.run(direction, context),
        describe: ({ files }) => `${done} ${counted(files.length, 'file')}.`,
      });
    this.start = { undo: define('undo', 'Undoing', 'Undid'), redo: define('redo', 'Redoing', 'Redid') };
  }

  async preview(
    agent: Supervisor,
    direction: Direction,
    { keep, ...target }: Target & { keep?: string[] },
  ): Promise<UndoPreview> {
    await this.work.checkpoints.filesRead(agent);
    return (await this.look(agent, direction, target, keep)).preview;
  }

  step(
    direction: Direction,
    { agent: name, operationId, seq, ...params }: CommandParams<'turn.undo'>,
  ): Promise<Undone> {
    return this.start[direction](operationId, name, async () => {
      const agent = this.work.roster.find(name);
      await this.work.checkpoints.filesRead(agent);
      const { checkout, preview } = await this.look(agent, direction, { seq, ...params }, params.keep);
      requireConsent(preview, params);
      return {
        agentId: agent.record.id,
        keys: [checkout.root],
        purpose: `${direction === 'undo' ? 'an undo' : 'a redo'} in the files of ${agent.record.name}`,
        params: { ...params, checkpoint: preview.checkpoint },
      };
    });
  }

  private async run(direction: Direction, context: OperationContext<Params, Plan>): Promise<Undone> {
    const agent = this.work.roster.find(context.agentId);
    const plan = context.plan ?? context.commit(await this.plan(agent, direction, context.params));
    const { checkpoint, unnamed } = plan;
    const { files, kept } = await rewriteFiles(this.work, agent, plan, context.plan !== undefined);
    const { row } = checkpoint;
    if (row)
      this.work.checkpoints.mark(agent, row.key, {
        state: direction === 'undo' ? 'undone' : 'saved',
        files: checkpoint.files,
      });
    const what = `${direction === 'undo' ? 'undid' : 'redid'} ${row ? 'the changes of a turn' : 'a revert'}`;
    const where = files.length > 0 ? `, in ${listed(files, NAMED_FILES)}` : '';
    const stayed = [...plan.kept, ...kept];
    const left = stayed.length > 0 ? ` Left as they are: ${listed(stayed)}.` : '';
    this.work.report(
      agent,
      `You ${what}${where}.${left}`,
      `The user ${what}${where}. Read those files again before you rely on them.`,
    );
    return { checkpoint: checkpoint.at, seq: row?.seq, files, kept: stayed, unnamed };
  }

  private async plan(agent: Supervisor, direction: Direction, params: Params): Promise<Plan> {
    const { checkout, checkpoint, preview, restore } = await this.look(agent, direction, params, params.keep);
    requireConsent(preview, params);
    // An edit that was overwritten and brought back is still the user's, so the same step asks again.
    const disputed = { ...checkpoint.disputed, [direction]: preview.clashes };
    const laterHeads = parentsOf({ head: await resolve(checkout.git, 'HEAD'), merging: await checkout.mergeHeads() });
    return {
      restore,
      direction,
      checkpoint: { ...checkpoint, disputed, laterHeads },
      unnamed: preview.files.flatMap(({ path, isUnnamed }) => (isUnnamed ? path : [])),
      kept: preview.files.flatMap(({ path }) => (restore.except?.includes(path) ? path : [])),
    };
  }

  private async look(
    agent: Supervisor,
    direction: Direction,
    target: Target,
    keep?: string[],
  ): Promise<{ checkout: Checkout; checkpoint: Checkpoint; restore: RestorePlan; preview: UndoPreview }> {
    const checkout = await this.work.requireCheckout(agent);
    this.work.requireNoTurn(agent);
    const checkpoint = this.find(agent, direction, target);
    const { row, before, after, startedAt, disputed } = checkpoint;
    const isOfTurn = direction === 'undo' && row !== undefined;
    const [from, to] = direction === 'undo' ? [after, before] : [before, after];
    const paths = await changedPaths(checkout.storeGit, from.tree, to.tree);
    const files = isOfTurn
      ? this.attribute(agent, checkout, row.seq, paths)
      : paths.map((path) => ({ path, isUnnamed: false, isKept: false }));
    const unknown = keep?.filter((path) => !paths.includes(path)) ?? [];
    if (unknown.length > 0)
      throw new MusterError('not-found', `${listed(unknown)} is not among the files to ${direction}.`);
    const except = keep ?? files.flatMap(({ path, isKept }) => (isKept ? path : []));
    const restore = await planRestore(checkout, { from, to, except, backTo: isOfTurn ? startedAt : undefined });
    await requireBaseSpared(this.work, agent, checkout, restore, checkpoint.laterHeads ?? checkpoint.heads);
    const again = disputed?.[direction]?.filter((path) => !except.includes(path)) ?? [];
    const preview = {
      checkpoint: checkpoint.at,
      seq: row?.seq,
      tree: restore.present.tree,
      files,
      clashes: [...new Set([...restore.clashes, ...again])],
      alongside: isOfTurn ? overlapping(this.work, agent, checkout, checkpoint) : [],
      busy: this.work.writersIn(checkout.root, { withMirrors: true }).map(({ record }) => record.name),
    };
    return { checkout, checkpoint, restore, preview };
  }

  /** A file that no call names is surely not the turn's if it only read, and edited files by name. */
  private attribute(agent: Supervisor, { root }: Checkout, seq: number, paths: string[]): UndoPreview['files'] {
    if (!agent.provider.info.can.transcript) return paths.map((path) => ({ path, isUnnamed: false, isKept: false }));
    const calls = this.work.store.transcripts.callsOfTurn(agent.record.id, seq);
    const writing = calls.filter(({ tool }) => tool !== 'read' && tool !== 'search');
    const isExact = writing.every(({ tool, files }) => tool === 'edit' && files?.length);
    const written = new Set(writing.flatMap(({ files = [] }) => files));
    const titles = writing.map(({ title }) => title).join('\n');
    return paths.map((path) => {
      const isUnnamed = !written.has(join(root, path)) && !titles.includes(posix.basename(path));
      return { path, isUnnamed, isKept: isUnnamed && isExact };
    });
  }

  private find(agent: Supervisor, direction: Direction, { checkpoint, seq }: Target): Checkpoint {
    const { id, name } = agent.record;
    const { list } = this.work.checkpoints.history(agent);
    const possible = list.filter(
      ({ undoneAt, row, at }) =>
        (undoneAt === undefined) === (direction === 'undo') &&
        at === (checkpoint ?? at) &&
        (seq === undefined || row?.seq === seq),
    );
    const found = possible.sort((a, b) => (a.undoneAt ?? a.at) - (b.undoneAt ?? b.at)).at(-1);
    // An earlier turn must not be undone in the place of one that was not saved.
    const range = seq === undefined ? { limit: LOOKED_BACK_ROWS } : { after: seq - 1, limit: 1 };
    const { rows } =
      direction === 'undo' && checkpoint === undefined ? this.work.store.transcripts.page(id, range) : { rows: [] };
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
    const place = seq === undefined ? '' : ` at row ${seq}`;
    throw new MusterError(
      'nothing-to-do',
      isDone ? `That has been ${direction}ne already.` : `${name} has nothing to ${direction}${place}.`,
    );
  }
}

function requireConsent(
  { tree, clashes, alongside, busy }: UndoRisks & { tree: string },
  params: Omit<Params, 'checkpoint'>,
): void {
  if (params.tree && params.tree !== tree && clashes.length > 0)
    throw new MusterError('changed', 'The files have changed since they were shown. Nothing was changed; look again.');
  if (busy.length > 0 && !params.now)
    throw new MusterError(
      'needs-confirmation',
      `${listed(busy)} is at work in the same folder, whose files would change under it.`,
    );
  if (alongside.length > 0 && !params.shared)
    throw new MusterError(
      'needs-confirmation',
      `${listed(alongside)} worked in the same folder during that turn, and those edits would be undone too.`,
    );
  if (clashes.length > 0 && !params.force)
    throw new MusterError(
      'conflict',
      `Edits made since then clash with this, in ${listed(clashes)}. Nothing was changed.`,
    );
}
