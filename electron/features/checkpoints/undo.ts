import { z } from 'zod';
import * as contract from '../../../shared/contract/checkpoints/commands';
import { type Undone, type UndoPreview, undoneSchema } from '../../../shared/contract/checkpoints/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { counted, listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { parentsOf } from '../../git/checkout';
import { resolve } from '../../git/refs';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import { reportFileChange } from '../worktrees/messages';
import type { Direction } from './checkpoint';
import { markTurnRow } from './history';
import { clashError, type FileRewriter, rewriteSchema } from './rewriter';
import type { UndoPlanner } from './undo-planner';

const MAX_NAMED_FILES = 30;

const paramsSchema = contract.undo.input
  .omit({ agent: true, operationId: true, seq: true })
  .extend({ checkpoint: z.number() });
const planSchema = rewriteSchema.extend(undoneSchema.pick({ unnamed: true, kept: true }).shape);
type Params = z.infer<typeof paramsSchema>;
type Plan = z.infer<typeof planSchema>;

interface Deps {
  agents: Agents;
  operations: Operations;
  planner: UndoPlanner;
  rewriter: FileRewriter;
}

/** The operations that take a turn's or a revert's changes out of an agent's files, and put them back. */
export class Undo {
  private readonly deps: Deps;
  private readonly starters: Record<Direction, StartOperation<Params, Undone>>;

  constructor(deps: Deps) {
    this.deps = deps;
    const define = (direction: Direction, label: string, done: string): StartOperation<Params, Undone> =>
      deps.operations.define(direction, {
        schemas: { params: paramsSchema, plan: planSchema, result: undoneSchema },
        label,
        isQuiet: true,
        run: (context) => this.run(direction, context),
        describe: ({ files }) => `${done} ${counted(files.length, 'file')}.`,
      });
    this.starters = { undo: define('undo', 'Undoing', 'Undid'), redo: define('redo', 'Redoing', 'Redid') };
  }

  start(
    direction: Direction,
    { agent: name, operationId, seq, ...params }: CommandParams<'turn.undo'>,
  ): Promise<Undone> {
    return this.starters[direction](operationId, name, async () => {
      const agent = this.deps.agents.find(name);
      await agent.turnSaved();
      const { checkout, preview } = await this.deps.planner.plan(agent, direction, { seq, ...params });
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
    const agent = this.deps.agents.find(context.agentId);
    const plan = context.plan ?? context.commit(await this.plan(agent, direction, context.params));
    const { checkpoint, unnamed } = plan;
    const { files, kept } = await this.deps.rewriter.apply(agent, plan, context.plan !== undefined);
    const { row } = checkpoint;
    if (row) markTurnRow(agent, row.key, { state: direction === 'undo' ? 'undone' : 'saved', files: checkpoint.files });
    const what = `${direction === 'undo' ? 'undid' : 'redid'} ${row ? 'the changes of a turn' : 'a revert'}`;
    const where = files.length > 0 ? `, in ${listed(files, MAX_NAMED_FILES)}` : '';
    const allKept = [...plan.kept, ...kept];
    const left = allKept.length > 0 ? ` Left as they are: ${listed(allKept)}.` : '';
    reportFileChange(
      agent,
      `You ${what}${where}.${left}`,
      `The user ${what}${where}. Read those files again before you rely on them.`,
    );
    return { checkpoint: checkpoint.at, seq: row?.seq, files, kept: allKept, unnamed };
  }

  private async plan(agent: AgentHandle, direction: Direction, params: Params): Promise<Plan> {
    const { checkout, checkpoint, preview, restore } = await this.deps.planner.plan(agent, direction, params);
    requireConsent(preview, params);
    // An edit that was overwritten and then brought back is still the user's, so the same step must ask again.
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
}

function requireConsent({ tree, clashes, alongside, busy }: UndoPreview, params: Omit<Params, 'checkpoint'>): void {
  if (params.tree && params.tree !== tree && clashes.length > 0)
    throw new MusterError('changed', 'The files have changed since they were shown. Nothing was changed; look again.');
  if (busy.length > 0 && !params.now)
    throw new MusterError(
      'needs-confirmation',
      `${listed(busy)} is at work in the same folder, and the files would change while it works.`,
    );
  if (alongside.length > 0 && !params.shared)
    throw new MusterError(
      'needs-confirmation',
      `${listed(alongside)} worked in the same folder during that turn, and those edits would be undone too.`,
    );
  if (clashes.length > 0 && !params.force) throw clashError(clashes);
}
