import { parseJson } from '../../platform/lines';
import { capture } from '../../platform/spawn';
import type { DriverContext, LaunchSpec } from '../provider';
import { launchEnvironment } from './environment';
import type { LaunchSettings } from './launch-settings';
import { describeLogin } from './login';

const TIMEOUT_MS = 30_000;

/** The TUI reports no login, so a second Claude is asked. Call it after the start-up dialogs, which can decline a key. */
export async function reportLogin(context: DriverContext, spec: LaunchSpec, given: LaunchSettings): Promise<void> {
  const { cwd, settings, runtime } = context;
  const { env, overrides } = launchEnvironment(context, spec, given, { isTui: false });
  const path = runtime.writeFile('login-settings.json', JSON.stringify({ ...given.own, ...overrides }));
  const args = ['--settings', path, 'auth', 'status'];
  const { stdout } = await capture(spec.probe.path, args, { env, cwd, timeoutMs: TIMEOUT_MS });
  const label = describeLogin(parseJson(stdout), settings.account);
  if (label) context.emit({ type: 'login', label });
}
