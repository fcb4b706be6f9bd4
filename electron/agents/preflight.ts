import { MusterError } from '../../shared/contract/errors';
import type { Environment } from '../platform/spawn';
import type { Registry } from '../providers/registry';
import { usableFolder } from '../workspaces/folder';
import type { Workspaces } from '../workspaces/workspaces';
import type { Hooks, ResolvedCli } from './hooks';
import type { AgentRecord } from './record';
import type { Variables } from './variables';

/** `variables` are the agent's own, which override all others. */
export type Prepared = ResolvedCli & { variables: Environment };

export type Prepare = (agent: Pick<AgentRecord, 'provider' | 'cwd' | 'settings'>) => Promise<Prepared>;

interface PreflightDeps {
  providers: Registry;
  workspaces: Workspaces;
  variables: Variables;
  hooks: Hooks;
}

/** Checks all that must hold before a launch: trust, the folders, the settings, the CLI and its account. */
export function preflight({ providers, workspaces, variables, hooks }: PreflightDeps): Prepare {
  return async ({ provider: providerId, cwd, settings }) => {
    const provider = providers.find(providerId);
    provider.check(settings);
    await workspaces.admit(cwd);
    if (settings.mode === 'sandbox') await hooks.runInOrder('requireSandbox', provider);
    await Promise.all(settings.addDirs.map(usableFolder));
    const place = hooks.first('environmentOf', cwd)?.place ?? { folder: cwd };
    const cli = await hooks.first('resolveCliAndAccount', provider, settings.account, place);
    if (!cli) throw new MusterError('internal', 'No feature finds the CLI of a provider.');
    // The folder's own variables may have brought another CLI.
    if (settings.mode === 'sandbox' && cli.probe.sandboxAdvice)
      throw new MusterError('not-installed', cli.probe.sandboxAdvice);
    const own = await variables.open(settings);
    await provider.checkFiles?.(settings, { ...cli.env, ...own });
    return { ...cli, variables: own, env: { ...cli.env, ...hooks.first('environmentOf', cwd)?.variables } };
  };
}
