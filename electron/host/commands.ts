import { remoteAccessOf } from '../../shared/contract/access';
import type { Command } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import * as contract from '../../shared/contract/host/commands';
import type { AccessSummary } from '../../shared/contract/host/schemas';
import type { Agents } from '../agents/agents';
import { saveDraftOrRefuse } from '../agents/refusals';
import type { Dispatcher } from '../core/dispatcher';
import type { Snapshot } from '../core/snapshot';
import type { Jobs } from '../jobs/jobs';
import type { Operations } from '../jobs/operations';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  agents: Agents;
  jobs: Jobs;
  operations: Operations;
  onQuit(): void;
}

function summarize({ name, access }: Command): [string, AccessSummary] {
  return [name, { device: access.device && true, mirror: access.mirror, remote: remoteAccessOf(access) }];
}

export function registerHostCommands({ commands, snapshot, agents, jobs, operations, onQuit }: Deps): void {
  snapshot.add(contract.hostSnapshot, () => ({ access: Object.fromEntries(commands.all().map(summarize)) }));

  commands.handle(contract.getSnapshot, () => snapshot.read());
  // A host whose database is damaged has no dispatcher, and answers this in host.ts.
  commands.handle(contract.recover, () => {
    throw new MusterError('nothing-to-do', 'The database is not damaged.');
  });
  commands.handle(contract.quit, async ({ stopAgents }) => {
    if (stopAgents) {
      await Promise.all(agents.all().map(saveDraftOrRefuse));
      operations.cancelAll();
      await Promise.all([...agents.all().map((agent) => agent.stop()), jobs.stopAll()]);
    }
    setImmediate(onQuit);
  });
}
