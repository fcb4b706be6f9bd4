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

const processIdsOf = ({ store }: Supervisor): string[] =>
  Object.values(store.driverState.runtime?.processes ?? {}).map(({ processId }) => processId);

/** While an agent's record was unreadable, its process was listed as an unknown one. The older record gets it back. */
function releaseDoubleClaims(roster: Roster): void {
  const claimed = new Set<string>();
  for (const agent of roster.all()) {
    if (processIdsOf(agent).some((id) => claimed.has(id)))
      agent.commit(() => {
        agent.store.driverState.runtime = undefined;
        agent.store.set({ launch: undefined });
        agent.report({ type: 'stopped', canResume: false });
      });
    for (const id of processIdsOf(agent)) claimed.add(id);
  }
}

/** Picks up the agents that the last host left. `others` are the ids of the known processes that are no agent's. */
export async function recoverAgents(
  { roster, launcher, home, log }: RecoveryDeps,
  links: KeeperLink[],
  others: string[],
): Promise<void> {
  releaseDoubleClaims(roster);
  const known = new Set([...others, ...roster.all().flatMap(processIdsOf)]);
  for (const { processes, instance } of links)
    for (const process of processes)
      if (!known.has(process.processId))
        await launcher
          .addUnknownProcess(process, instance, home)
          .catch((error: unknown) => log('Could not list an unknown process', error));
  const recover = (agent: Supervisor): Promise<void> =>
    agent
      .recover(links.find(({ instance }) => instance === keeperOf(agent)))
      .catch((error: unknown) => log('Could not recover an agent', error));
  await Promise.all(roster.all().flatMap((agent) => (agent.record.kind === 'mirror' ? [] : recover(agent))));
}

export function endAgentsOfKeeper(roster: Roster, instance: string): void {
  for (const agent of roster.all()) if (keeperOf(agent) === instance) agent.lifecycle.keeperDied();
}
