import { z } from 'zod';
import * as contract from '../../../shared/contract/radar/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Snapshot } from '../../core/snapshot';
import type { Checkouts } from '../../git/checkouts';
import type { Store } from '../../store/store';
import type { GitStatusTracker } from '../git-status/tracker';
import { Radar } from './radar';
import { sendFinding } from './send-finding';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  events: EventBus;
  snapshot: Snapshot;
  lifetime: Lifetime;
  checkouts: Checkouts;
  gitStatus: GitStatusTracker;
}

export function registerRadar({ store, agents, commands, events, snapshot, lifetime, checkouts, gitStatus }: Deps): {
  radar: Radar;
} {
  const dismissed = agents.slice('dismissed', z.array(z.string()), { isLazy: true });
  const radar = new Radar({ trash: store.trash, agents, events, lifetime, gitStatus, dismissed });

  gitStatus.onRefreshed(() => radar.update());
  checkouts.store.onSweep(() => radar.clearCache());
  snapshot.add(contract.radarSnapshot, () => ({ findings: radar.findings }));

  commands.handle(contract.list, ({ agent }) => radar.list(agent === undefined ? undefined : agents.find(agent)));
  commands.handle(contract.dismiss, ({ id }) => radar.dismiss(id));
  commands.handle(contract.tell, ({ id, operationId }) => sendFinding(agents, radar.find(id), operationId));

  return { radar };
}
