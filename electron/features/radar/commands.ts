import * as contract from '../../../shared/contract/radar/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Snapshot } from '../../core/snapshot';
import type { Radar } from './radar';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  roster: Roster;
  radar: Radar;
}

export function registerRadarCommands({ commands, snapshot, roster, radar }: Deps): void {
  snapshot.add(contract.radarSnapshot, () => ({ findings: radar.findings }));

  commands.handle(contract.list, ({ agent }) => radar.list(agent === undefined ? undefined : roster.find(agent)));
  commands.handle(contract.dismiss, ({ id }) => radar.dismiss(id));
  commands.handle(contract.tell, ({ id, operationId }) => radar.tell(id, operationId));
}
