import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import type { OperationKind } from '../../../shared/contract/jobs/schemas';
import type { OperationContext, OperationRequest, Operations, OperationType } from '../../jobs/operations';
import type { WorkingCopies, WorkingCopy } from './working-copy';

interface Target {
  agent: string;
  operationId?: string;
}

/** A command's input, without the fields that every operation has. */
export type OperationInput<Name extends keyof CommandResults> = Omit<CommandParams<Name>, keyof Target>;

/** A stored operation on the files of an agent that is on the roster. */
export interface FileOperation<Input, Params, Plan, Result> extends Omit<OperationType<Params, Plan, Result>, 'run'> {
  kind: OperationKind;
  /** Refuses what cannot work, and fixes the exact target. It runs before the operation is stored. */
  prepare(copy: WorkingCopy, input: Input): Promise<Omit<OperationRequest<Params>, 'agentId'>>;
  /** Runs under the lease, and changes no file and no branch. */
  plan(copy: WorkingCopy, context: OperationContext<Params, Plan>): Promise<Plan>;
  /** Runs once the plan is stored, and again after a restart. `context.plan` is present only then. */
  apply(copy: WorkingCopy, plan: Plan, context: OperationContext<Params, Plan>): Promise<Result>;
}

export interface FileOperationHandler<Input, Params, Result> {
  (input: Input & Target): Promise<Result>;
  /**
   * Stores several at once, in order, or none if one is refused. `join` makes the params of each from those that all
   * were prepared with.
   */
  inOrder(
    inputs: (Input & Target)[],
    join: (own: Params, all: OperationRequest<Params>[]) => Params,
  ): Promise<Promise<Result>[]>;
}

/** Returns the handler of the command that starts the operation. */
export function defineFileOperation<Input, Params, Plan, Result>(
  operations: Operations,
  workingCopies: WorkingCopies,
  { kind, prepare, plan, apply, ...type }: FileOperation<Input, Params, Plan, Result>,
): FileOperationHandler<NoInfer<Input>, Params, Result> {
  const start = operations.define(kind, {
    ...type,
    async run(context) {
      const copy = workingCopies.find(context.agentId);
      return apply(copy, context.plan ?? context.commit(await plan(copy, context)), context);
    },
  });
  const requestFor = async ({
    agent,
    operationId: _id,
    ...input
  }: Input & Target): Promise<OperationRequest<Params>> => {
    const copy = workingCopies.find(agent);
    return { agentId: copy.agent.record.id, ...(await prepare(copy, input as Input)) };
  };
  const inOrder: FileOperationHandler<Input, Params, Result>['inOrder'] = async (inputs, join) => {
    const preparing = Promise.all(inputs.map(requestFor));
    // An id that is known gets its first result, whatever has become of the agent since.
    await preparing.catch(() => {});
    return inputs.map(({ agent, operationId }, at) =>
      start(operationId, agent, async () => {
        const all = await preparing;
        const own = all[at] as OperationRequest<Params>;
        return { ...own, params: join(own.params, all) };
      }),
    );
  };
  return Object.assign((input: Input & Target) => start(input.operationId, input.agent, () => requestFor(input)), {
    inOrder,
  });
}
