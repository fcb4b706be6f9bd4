import type { Settings } from '../../../shared/contract/agents/schemas';
import type { AgentEvent } from '../provider';
import { permissionModeOf, settingsForPermissionMode } from './arguments';
import { describeLogin } from './login';
import { offersIn, sessionStateSchema } from './stream';

/** What the reply to the handshake says of a launch that asked for these settings. */
export function* handshakeEvents(response: unknown, asked: Settings): Generator<AgentEvent> {
  const { account, current_permission_mode: permissionMode = '' } = sessionStateSchema.parse(response);
  const offers = offersIn(response);
  if (offers) yield { type: 'offers', offers };
  const label = describeLogin(account, asked.account);
  if (label) yield { type: 'login', label };
  const settings = settingsForPermissionMode(permissionMode);
  if (!settings || permissionMode === permissionModeOf(asked)) return;
  yield { type: 'settings', settings };
  const text = `Claude started in the mode ${settings.mode}: its settings or model do not allow ${asked.mode}.`;
  yield { type: 'unavailable', text };
}
