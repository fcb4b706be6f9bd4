import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Operations } from '../../jobs/operations';
import type { Landing } from './landing';
import { landParamsSchema } from './landing-planner';
import { pushParamsSchema } from './push-planner';
import type { Pushes } from './pushes';
import { updateParamsSchema } from './update-planner';
import type { Updates } from './updates';

interface Deps {
  operations: Operations;
  landing: Landing;
  updates: Updates;
  pushes: Pushes;
}

/** Starts a stored operation again, on the same files and with the options that the user has added. */
export function retry(
  { operations, landing, updates, pushes }: Deps,
  { id, skipCheck, noVerify, confirmed, message, operationId }: CommandParams<'operation.retry'>,
): Promise<unknown> {
  const { kind, agentId: agent, params } = operations.find(id);
  const given = { agent, operationId, ...(noVerify && { noVerify }), ...(message && { message }) };
  if (kind === 'land')
    return landing.start({ ...landParamsSchema.parse(params), ...given, ...(skipCheck && { skipCheck }) });
  if (kind === 'update') return updates.start({ ...updateParamsSchema.parse(params), ...given });
  if (kind === 'push')
    return pushes.start({ ...pushParamsSchema.parse(params), ...given, ...(confirmed && { confirmed }) });
  throw new MusterError('unsupported', 'Only a landing, an update or a push can be tried again.');
}
