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

/** Returns the handler of the command that starts the operation. */
export function defineFileOperation<Input, Params, Plan, Result>(
  operations: Operations,
  workingCopies: WorkingCopies,
  { kind, prepare, plan, apply, ...type }: FileOperation<Input, Params, Plan, Result>,
): (input: NoInfer<Input> & Target) => Promise<Result> {
  const start = operations.define(kind, {
    ...type,
    async run(context) {
      const copy = workingCopies.find(context.agentId);
      return apply(copy, context.plan ?? context.commit(await plan(copy, context)), context);
    },
  });
  return ({ agent, operationId, ...input }) =>
    start(operationId, agent, async () => {
      const copy = workingCopies.find(agent);
      return { agentId: copy.agent.record.id, ...(await prepare(copy, input as Input)) };
    });
}
