import { startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { commandProvider } from '../../providers/registry';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AccountEnvironments } from './environments';

interface SignInDeps {
  accountEnvironments: AccountEnvironments;
  launcher: Launcher;
  workspaces: Workspaces;
}

/** Runs the CLI's own login in a tab, so Muster never sees the user's credentials. */
export async function signIn(
  { accountEnvironments, launcher, workspaces }: SignInDeps,
  { provider: providerId, name, id }: CommandParams<'account.signIn'>,
): Promise<AgentHandle> {
  const provider = launcher.findProvider(providerId);
  const { probe, account } = await accountEnvironments.forLaunch(provider, name);
  if (account && !account.folder) throw new MusterError('unsupported', `${name} has a key, and needs no sign-in.`);
  const args = provider.accounts?.signIn;
  if (!args)
    throw new MusterError(
      'unsupported',
      `Muster does not know how ${provider.info.label} signs in; run its login command in a shell.`,
    );
  const cwd = workspaces.list().find(({ trusted, problem }) => trusted && !problem)?.path;
  if (!cwd) throw new MusterError('untrusted', 'The sign-in runs in a tab of a workspace; first add and trust one.');
  const variables = Object.entries((account && provider.accounts?.variables(account, undefined)) ?? {});
  const env = Object.fromEntries(variables.map(([variable, value]) => [variable, value ?? '']));
  const start = {
    id,
    name: `${providerId}-sign-in`,
    provider: commandProvider.info.id,
    cwd,
    env,
    args: [probe.path, ...args],
  };
  return launcher.start(parse(startSchema, start), { isNameLoose: true });
}
