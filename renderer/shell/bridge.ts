import { isRemote } from '../../shared/contract/address';
import type { CommandInput, CommandName, CommandResults } from '../../shared/contract/command';
import type { Bridge, DesktopCall, DesktopInput, DesktopResults } from '../../shared/contract/desktop/bridge';
import { fromReply } from '../../shared/contract/errors';

export const bridge = (window as unknown as { muster: Bridge }).muster;
export const isMac = bridge.platform === 'darwin';
/** The web console follows and answers agents. It sets nothing up, and has no access to files. */
export const isConsole = bridge.platform === 'web';

/** Whether the agent's settings and files can be changed from this page. */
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
