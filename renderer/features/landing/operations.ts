import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import type { Operation } from '../../../shared/contract/jobs/schemas';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { withConfirmation } from '../../shell/confirm-dialog';
import { isFocusedAgent } from '../../shell/on-screen';
import { showToast } from '../../ui/toasts';

type Input<Name extends 'land.start' | 'land.update' | 'pull.publish' | 'operation.retry'> = Omit<
  CommandInput<Name>,
  'agent' | 'id'
>;

/** The agents whose competitors are archived once their landing succeeds. */
const raceWinners = new Set<string>();

/** Shows an operation's outcome in a toast, unless its banner is on screen. Returns undefined if it failed. */
async function reportOutcome<Result>(
  { id, name }: Agent,
  working: Promise<Result>,
): Promise<{ result: Result } | undefined> {
  const outcome = await working.then(
    (result) => ({ result, error: undefined }),
    (error: unknown) => ({ error: errorData(error) }),
  );
  const { operation } = await call('agent.get', { agent: id });
  if ('result' in outcome) {
    if (operation?.state === 'done' && !isFocusedAgent(id)) showToast(`${name}: ${operation.text}`);
    return outcome;
  }
  const { code, message } = outcome.error;
  if (operation?.text !== message) showToast(message, code !== 'cancelled' && code !== 'nothing-to-do');
  else if (!isFocusedAgent(id)) showToast(`${name}: ${message}`, true);
  return undefined;
}

function archiveRest({ id, name }: Agent): Promise<void> {
  return withConfirmation({ title: `Archive all but ${name}?`, button: 'Archive' }, async (confirmed) => {
    const removed = await call('race.archiveRest', { agent: id, confirmed });
    showToast(`Archived ${listed(removed.map((agent) => agent.name))}.`);
  });
}

export async function land(agent: Agent, input: Input<'land.start'>, endsRace: boolean): Promise<void> {
  raceWinners[endsRace ? 'add' : 'delete'](agent.id);
  const hasLanded = await reportOutcome(agent, call('land.start', { ...input, agent: agent.id }));
  if (hasLanded && raceWinners.delete(agent.id)) await archiveRest(agent);
}

export async function retry(agent: Agent, { id, kind }: Operation, input: Input<'operation.retry'>): Promise<void> {
  const isDone = await reportOutcome(agent, call('operation.retry', { ...input, agent: agent.id, id }));
  if (isDone && kind === 'land' && raceWinners.delete(agent.id)) await archiveRest(agent);
}

export const push = (agent: Agent, input: Input<'pull.publish'>): Promise<unknown> =>
  reportOutcome(agent, call('pull.publish', { ...input, agent: agent.id }));

export async function update(agent: Agent, input: Input<'land.update'> = {}): Promise<void> {
  const { conflicts } = (await reportOutcome(agent, call('land.update', { ...input, agent: agent.id })))?.result ?? {};
  if (conflicts?.length) showToast(`${agent.name} has the conflicts in ${listed(conflicts)} to resolve.`);
  else if (conflicts) showToast(`Updated ${agent.name}.`);
}
