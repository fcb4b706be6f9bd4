// The errors for what an agent cannot do in its present state.
import { MusterError } from '../../shared/contract/errors';
import type { AgentHandle } from './handle';

export const notRunning = ({ record }: AgentHandle): MusterError =>
  new MusterError('not-running', `${record.name} is not running.`);

export const notWorking = ({ record, status }: AgentHandle, verb: string): MusterError =>
  new MusterError('not-working', `${record.name} is ${status}, so there is no turn to ${verb}.`);

export function requireTerminal({ record: { name, view } }: AgentHandle): void {
  if (view === 'chat') throw new MusterError('unsupported', `${name} is in the chat view, which has no terminal.`);
}

/** Throws if removing it would cut something short. */
export function requireAtRest({ record: { name, kind, state }, status, outbox }: AgentHandle): void {
  const isBusy = kind !== 'mirror' && (status === 'working' || state.requests.length > 0);
  if (!isBusy && outbox.entries.length === 0) return;
  const loss = isBusy ? 'is in the middle of its work' : 'has messages that it has not received';
  throw new MusterError('needs-confirmation', `${name} ${loss}.`);
}

/** Saves the draft in its terminal before a stop that has no way to confirm a loss. */
export function saveDraftOrRefuse(agent: AgentHandle): Promise<void> {
  return agent.saveTerminalDraft({ mayDiscard: false }).catch(({ message }: Error) => {
    throw new MusterError('in-use', `${message} Send or clear it, or stop that agent first.`);
  });
}
