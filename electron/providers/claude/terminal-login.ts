import { parseJson } from '../../platform/lines';
import { capture } from '../../platform/spawn';
import type { DriverContext, LaunchSpec } from '../provider';
import { ownSettings } from './arguments';
import { launchEnvironment } from './environment';
import { describeLogin } from './login';

const TIMEOUT_MS = 30_000;

/** The TUI reports no login, so Claude is asked beside it. Call it after the start-up dialogs, where a key is declined. */
export async function reportLogin(context: DriverContext, spec: LaunchSpec): Promise<void> {
  const { cwd, settings, runtime } = context;
  const own = ownSettings(settings.args, cwd);
  const { env, overrides } = launchEnvironment(context, spec, own, { isTui: false });
  const path = runtime.writeFile('login-settings.json', JSON.stringify({ ...own, ...overrides }));
  const args = ['--settings', path, 'auth', 'status'];
  const { stdout } = await capture(spec.probe.path, args, { env, cwd, timeoutMs: TIMEOUT_MS });
  const label = describeLogin(parseJson(stdout), settings.account);
  if (label) context.emit({ type: 'login', label });
}
