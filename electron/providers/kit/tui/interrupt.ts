import { MusterError } from '../../../../shared/contract/errors';
import { waitUpTo } from '../../../platform/wait';
import type { Terminal } from './terminal';

/** For a TUI in which a mode, a popup or a dialog can take the key, and which shows when its turn has stopped. */
export interface RetryRules<View> {
  maxPresses: number;
  /** How long each press gets to work. */
  gapMs: number;
  /** How much longer the last press gets, for a busy machine. */
  lastWaitMs: number;
  hasStopped(): boolean;
  /** Whether the key went to something else on that screen, so that the next press need not wait. */
  wasKeyConsumed(before: View): Promise<boolean>;
  /** Why another press cannot help, if it cannot. */
  obstacle(): string | undefined;
}

export interface InterruptRules<View> {
  /** Prepares the TUI, and returns the input that stops the turn from this screen. Undefined if it has stopped. */
  inputFor(view: View): Promise<string | undefined>;
  /** Without these the key is pressed once. */
  retry?: RetryRules<View>;
}

export const cannotInterrupt = (name: string, cause: string): MusterError =>
  new MusterError('unsupported', `${name} could not be interrupted: ${cause}. You can stop it.`);

/** Stops the turn of the agent `name` by pressing keys in its TUI. Throws if it is seen to keep working. */
export async function interruptTurn<View>(
  name: string,
  terminal: Terminal<View>,
  { inputFor, retry }: InterruptRules<View>,
): Promise<void> {
  const pressOnce = async (view: View): Promise<boolean> => {
    const input = await inputFor(view);
    if (input === undefined) return true;
    await terminal.press(input);
    if (!retry) return true;
    await waitUpTo(retry.gapMs, () => retry.hasStopped() || retry.wasKeyConsumed(view));
    return retry.hasStopped();
  };
  for (let presses = 1; !(await terminal.readAndAct(pressOnce)) && retry; presses++) {
    const obstacle = retry.obstacle();
    if (obstacle) throw cannotInterrupt(name, obstacle);
    if (presses < retry.maxPresses) continue;
    if (await waitUpTo(retry.lastWaitMs, retry.hasStopped)) return;
    throw cannotInterrupt(name, 'it ignores the key');
  }
}
