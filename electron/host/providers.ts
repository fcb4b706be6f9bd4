import { doctor as runDoctor } from '../../shared/contract/host/commands';
import * as contract from '../../shared/contract/providers/commands';
import type { Dispatcher } from '../core/dispatcher';
import type { Doctor } from '../core/doctor';
import type { Snapshot } from '../core/snapshot';
import type { InstalledClis } from '../providers/installed';
import type { Registry } from '../providers/registry';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  registry: Registry;
  installed: InstalledClis;
  home: string;
  version: string;
}

/** The commands that ask what is installed. */
export function registerProviderCommands({
  commands,
  snapshot,
  doctor,
  registry,
  installed,
  home,
  version,
}: Deps): void {
  snapshot.add(contract.providersSnapshot, () => ({ providers: registry.all.map(({ info }) => info) }));
  doctor.add(async () => [(await installed.login()).problem, await installed.gitProblem()]);

  commands.handle(contract.probe, ({ provider, refresh }) => {
    if (refresh) installed.forget();
    return installed.probe(registry.find(provider));
  });
  commands.handle(runDoctor, async () => {
    installed.forget();
    const providers = await Promise.all(
      registry.all.map(async (provider) => ({
        ...provider.info,
        ...(await installed.probeWithVersion(provider)),
        commands: undefined,
      })),
    );
    return { version, home, providers, problems: await doctor.problems() };
  });
}
