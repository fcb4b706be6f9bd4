import { MusterError } from '../../../shared/contract/errors';
import { retryOperation } from '../../../shared/contract/jobs/commands';
import * as contract from '../../../shared/contract/landing/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import { saveDraft } from './commit-messages';
import type { Landing, LandParams } from './landing';
import type { Merges } from './merges';
import type { Pulls, PushParams } from './pulls';
import type { UpdateParams, Updates } from './updates';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  store: Store;
  operations: Operations;
  landing: Landing;
  updates: Updates;
  merges: Merges;
  pulls: Pulls;
}

export function registerLandingCommands(deps: Deps): void {
  const { commands, roster, store, operations, landing, updates, merges, pulls } = deps;

  commands.handle(contract.land, (input) => landing.land(input));
  commands.handle(contract.preview, ({ agent, onto }) => landing.preview(roster.find(agent), onto));
  commands.handle(contract.saveDraft, ({ agent, message }) => saveDraft(store, roster.find(agent), message));
  commands.handle(contract.update, (input) => updates.update(input));
  commands.handle(contract.resolve, (input) => merges.resolve(input));

  commands.handle(contract.publishPull, async (input) => (await pulls.publish(input)).describe());
  commands.handle(contract.refreshPull, async ({ agent }) => (await pulls.refresh(roster.find(agent))).describe());
  commands.handle(contract.sendPullFeedback, ({ agent, operationId }) => pulls.send(roster.find(agent), operationId));

  commands.handle(retryOperation, ({ id, skipCheck, noVerify, confirmed, message, operationId }) => {
    const { kind, agentId: agent, params } = operations.find(id);
    const given = { agent, operationId, ...(noVerify && { noVerify }), ...(message && { message }) };
    if (kind === 'land') return landing.land({ ...(params as LandParams), ...given, ...(skipCheck && { skipCheck }) });
    if (kind === 'update') return updates.update({ ...(params as UpdateParams), ...given });
    if (kind === 'push') return pulls.publish({ ...(params as PushParams), ...given, ...(confirmed && { confirmed }) });
    throw new MusterError('unsupported', 'Only a landing, an update or a push can be tried again.');
  });
}
