import { isRemote } from '../../shared/contract/address';
import type { CommandInput, CommandName, CommandResults } from '../../shared/contract/command';
import type { Bridge, DesktopCall, DesktopInput, DesktopResults } from '../../shared/contract/desktop/bridge';
import { fromReply } from '../../shared/contract/errors';

export const bridge = (window as unknown as { muster: Bridge }).muster;
export const isMac = bridge.platform === 'darwin';
/** True in the web console. To decide what to offer, use `canRun`. */
export const isConsole = bridge.platform === 'web';

/** Whether the agent's folder is on this machine, and this page can work with its files. */
export const isLocal = (agentId: string): boolean => !isConsole && !isRemote(agentId);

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
