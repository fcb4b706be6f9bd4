import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Log } from '../platform/log';
import type { Launcher } from './launcher';
import type { Roster } from './roster';
import type { Supervisor } from './supervisor';

interface RecoveryDeps {
  roster: Roster;
  launcher: Launcher;
  home: string;
  log: Log;
}

const keeperOf = ({ store }: Supervisor): string | undefined => store.driverState.runtime?.keeperInstance;

/** Picks up the agents that the last host left. `others` are the ids of the known processes that are no agent's. */
export async function recoverAgents(
  { roster, launcher, home, log }: RecoveryDeps,
  links: KeeperLink[],
  others: string[],
): Promise<void> {
  const held = roster.all().flatMap(({ store }) => Object.values(store.driverState.runtime?.processes ?? {}));
  const known = new Set([...others, ...held.map(({ processId }) => processId)]);
  for (const { processes, instance } of links)
    for (const process of processes)
      if (!known.has(process.processId)) await launcher.addUnknownProcess(process, instance, home);
  const recover = (agent: Supervisor): Promise<void> =>
    agent
      .recover(links.find(({ instance }) => instance === keeperOf(agent)))
      .catch((error: unknown) => log('Could not recover an agent', error));
  await Promise.all(roster.all().flatMap((agent) => (agent.record.kind === 'mirror' ? [] : recover(agent))));
}

export function endAgentsOfKeeper(roster: Roster, instance: string): void {
  for (const agent of roster.all()) if (keeperOf(agent) === instance) agent.lifecycle.keeperDied();
}
