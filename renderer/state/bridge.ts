import type { Bridge, DesktopCall, DesktopInput, DesktopResults } from '../../shared/bridge';
import type { CommandInput, CommandName, CommandResults } from '../../shared/commands';
import { fromReply } from '../../shared/errors';

export const bridge = (window as unknown as { muster: Bridge }).muster;
export const isMac = bridge.platform === 'darwin';

export async function call<Name extends CommandName>(
  name: Name,
  input: CommandInput<Name>,
): Promise<CommandResults[Name]> {
  return fromReply(await bridge.call(name, input));
}

export async function desktop<Name extends DesktopCall>(
  name: Name,
  input: DesktopInput<Name>,
): Promise<DesktopResults[Name]> {
  return fromReply(await bridge.desktop(name, input));
}
