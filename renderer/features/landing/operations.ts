import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import type { Operation } from '../../../shared/contract/jobs/schemas';
import { listed } from '../../../shared/util/text';
import { canRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { withConfirmation } from '../../shell/confirm-dialog';
import { isFocusedAgent } from '../../shell/on-screen';
import { allAgents, findAgent, savedState, saveState } from '../../shell/store';
import { attempt, showToast } from '../../ui/toasts';

type Input<Name extends 'land.start' | 'land.update' | 'pull.publish' | 'operation.retry'> = Omit<
  CommandInput<Name>,
  'agent' | 'id'
>;

/** By agent, the landing after which the rest of its race is archived. It is saved, since a landing outlasts the page. */
const raceLandings = (): Record<string, string | undefined> => savedState<Record<string, string>>('race-landings');

function setRaceLanding(agentId: string, landingId: string | undefined): void {
  if (raceLandings()[agentId] !== landingId) saveState('race-landings', { ...raceLandings(), [agentId]: landingId });
}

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

/** Asks again if more files would be lost than when the user was asked. */
async function archiveRest(winner: Agent): Promise<void> {
  const losses: Record<string, string[]> = {};
  for (const { id, race } of allAgents())
    if (race === winner.race && id !== winner.id) losses[id] = (await call('worktree.losses', { agent: id })).paths;
  await withConfirmation({ title: `Archive all but ${winner.name}?`, button: 'Archive' }, async (confirmed) => {
    try {
      const removed = await call('race.archiveRest', { agent: winner.id, confirmed, losses });
      showToast(`Archived ${listed(removed.map((agent) => agent.name))}.`);
    } catch (error) {
      if (!confirmed || errorData(error).code !== 'needs-confirmation') throw error;
      await archiveRest(winner);
    }
  });
}

/** Call it whenever the host's state changes. Archives the rest of each race whose winner has landed. */
export function endWonRaces(): void {
  if (!canRun('race.archiveRest')) return;
  for (const [agentId, landingId] of Object.entries(raceLandings())) {
    const agent = findAgent(agentId);
    const hasLanded = agent?.operation?.state === 'done' && agent.operation.id === landingId;
    if (agent?.race && !hasLanded) continue;
    setRaceLanding(agentId, undefined);
    if (agent?.race) void attempt(archiveRest(agent));
    // Saving has called this again for the others.
    return;
  }
}

export function land(agent: Agent, input: Input<'land.start'>, endsRace: boolean): Promise<unknown> {
  const operationId = crypto.randomUUID();
  setRaceLanding(agent.id, endsRace ? operationId : undefined);
  return reportOutcome(agent, call('land.start', { ...input, agent: agent.id, operationId }));
}

export function retry(agent: Agent, { id }: Operation, input: Input<'operation.retry'>): Promise<unknown> {
  if (raceLandings()[agent.id] === id) setRaceLanding(agent.id, input.operationId);
  return reportOutcome(agent, call('operation.retry', { ...input, agent: agent.id, id }));
}

export const push = (agent: Agent, input: Input<'pull.publish'>): Promise<unknown> =>
  reportOutcome(agent, call('pull.publish', { ...input, agent: agent.id }));

export async function update(agent: Agent, input: Input<'land.update'> = {}): Promise<void> {
  const { conflicts } = (await reportOutcome(agent, call('land.update', { ...input, agent: agent.id })))?.result ?? {};
  if (conflicts?.length) showToast(`${agent.name} has the conflicts in ${listed(conflicts)} to resolve.`);
  else if (conflicts) showToast(`Updated ${agent.name}.`);
}
