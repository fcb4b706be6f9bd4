// The variables of a launch. Claude's settings files override its environment, and `--settings` overrides those files.
import { quote } from 'shell-quote';
import { MusterError } from '../../../shared/contract/errors';
import { exemptLoopback } from '../../platform/login-environment';
import type { Environment } from '../../platform/spawn';
import type { DriverContext, LaunchSpec } from '../provider';
import { loginVariablesIn, MANAGED_BY_HOST } from './accounts';
import type { LaunchSettings } from './launch-settings';
import { hasDeclinedKey } from './login';
import { restorePath, sandboxVariables } from './sandbox';
import { type SettingsFile, settingsSchema } from './user-settings';

const NETWORK = /^((https?|all)_proxy|NODE_EXTRA_CA_CERTS|CLAUDE_CODE_(CERT_STORE|CLIENT_(CERT|KEY|KEY_PASSPHRASE)))$/i;
const DECLINED_KEY = 'MUSTER_DECLINED_KEY';

interface LaunchEnvironment {
  env: Environment;
  /** Overrides the agent's own `--settings`. */
  overrides: { env: Environment; apiKeyHelper?: string };
}

const variablesOf = (files: SettingsFile[]): Environment =>
  Object.assign({}, ...files.map(({ settings }) => settings.env));

/** Muster's tools and hooks are on loopback, and their requests carry its token. A proxy can be set at any time. */
const proxyBypass = ({ no_proxy = '', NO_PROXY = '' }: Environment): Environment =>
  exemptLoopback({ no_proxy, NO_PROXY });

/** A separate login has its own settings file, and a project's must not take its place. */
function withoutProjectLogin(files: SettingsFile[], env: Environment): LaunchEnvironment['overrides'] {
  const own = files.find(({ scope }) => scope === 'user')?.settings;
  const project = files.filter(({ scope }) => scope === 'project' || scope === 'local');
  const restored = loginVariablesIn(variablesOf(project)).map((name) => [name, own?.env[name] ?? env[name] ?? '']);
  const hasHelper = project.some(({ settings }) => settings.apiKeyHelper);
  return { env: Object.fromEntries(restored), ...(hasHelper && { apiKeyHelper: own?.apiKeyHelper ?? '' }) };
}

/** Claude would ignore an administrator's choice of service for a key or an endpoint. */
function requireNoManagedLogin(managed: SettingsFile[]): void {
  const [name] = loginVariablesIn(variablesOf(managed));
  if (name)
    throw new MusterError('launch-failed', `${managed[0]?.path} sets ${name}, so Claude can use only its own login.`);
}

export function launchEnvironment(
  context: DriverContext,
  { env, account, sandbox }: LaunchSpec,
  { files, own }: LaunchSettings,
  { isTui }: { isTui: boolean },
): LaunchEnvironment {
  const managed = files.filter(({ scope }) => scope === 'managed');
  const login = account?.folder ? withoutProjectLogin(files, env) : { env: {} };
  const given = { ...login.env, ...settingsSchema.parse(own).env };
  const effective: Environment = { ...env, ...variablesOf(files), ...given, ...variablesOf(managed) };
  // `forced` is set in the environment and over the settings files. `added` is set only in the environment.
  const forced = {
    ...proxyBypass(sandbox ? { no_proxy: 'localhost,::1' } : effective),
    ...(sandbox && sandboxVariables(sandbox, effective)),
  };
  const added: Environment = {};
  const script = sandbox ? restorePath(sandbox) : [];
  if (env[MANAGED_BY_HOST]) {
    requireNoManagedLogin(managed);
    for (const [name, value] of Object.entries(effective)) if (NETWORK.test(name)) added[name] = value;
    // A command's shell may read it from a start-up file again.
    if (account?.keyVariable) script.push(`unset ${account.keyVariable}`);
  } else if (!isTui && hasDeclinedKey(effective)) {
    // Commands still get a declined key, as they do in the TUI: it is usually the project's own.
    forced.ANTHROPIC_API_KEY = '';
    added[DECLINED_KEY] = effective.ANTHROPIC_API_KEY ?? '';
    script.push(`export ANTHROPIC_API_KEY="$${DECLINED_KEY}"`);
  }
  if (script.length > 0) {
    // Claude runs this file before each command.
    if (effective.CLAUDE_ENV_FILE) script.unshift(quote(['.', effective.CLAUDE_ENV_FILE]));
    forced.CLAUDE_ENV_FILE = context.runtime.writeFile('commands.sh', `${script.join('\n')}\n`);
  }
  return { env: { ...env, ...added, ...forced }, overrides: { ...login, env: { ...given, ...forced } } };
}
