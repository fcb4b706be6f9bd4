import { doctor as runDoctor } from '../../shared/contract/host/commands';
import * as contract from '../../shared/contract/providers/commands';
import type { Dispatcher } from '../core/dispatcher';
import type { Doctor } from '../core/doctor';
import type { PreferenceStore } from '../core/preferences';
import type { Snapshot } from '../core/snapshot';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Environment } from '../platform/spawn';
import { InstalledClis } from '../providers/installed';
import { Registry } from '../providers/registry';
import { probeSandbox, statusOf } from '../sandbox/availability';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  preferences: PreferenceStore;
  home: string;
  entriesDir: string;
  version: string;
}

interface Providers {
  providers: Registry;
  installed: InstalledClis;
  /** The environment of the user's login shell, in a folder or at home. */
  env(source?: EnvironmentSource): Promise<Environment>;
}

/** The providers, and the commands that ask what is installed. */
export function registerProviders({
  commands,
  snapshot,
  doctor,
  preferences,
  home,
  entriesDir,
  version,
}: Deps): Providers {
  const registry = new Registry();
  registry.setAcpAgents(preferences.current.acpAgents);
  const installed = new InstalledClis((id) => preferences.current.programs[id]);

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
    const sandbox = statusOf(await probeSandbox((await installed.login()).env, entriesDir));
    return { version, home, providers, sandbox, problems: await doctor.problems() };
  });
  return { providers: registry, installed, env: async (source) => (await installed.login(source)).env };
}
