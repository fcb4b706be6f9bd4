import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import type { Job, Operation } from '../../../shared/contract/jobs/schemas';
import { describeJob } from '../../../shared/format/work-wording';
import { counted, listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { shownAgentId, useLayout } from '../../shell/tabs';
import { showToast } from '../../ui/toasts';
import { openNew, shellProviderId, startAgent } from '../agents/operations';
import { openLink } from '../files/open';

type Input<Name extends 'land.start' | 'land.update' | 'pull.publish' | 'operation.retry'> = Omit<
  CommandInput<Name>,
  'agent' | 'id'
>;

/** The agents whose race ends once they have landed. */
const raceWinners = new Set<string>();

const isOnShow = (agentId: string): boolean => shownAgentId(useLayout.getState()) === agentId;

/** Tells how an operation ended, unless its banner is in view. Nothing if it failed. */
async function reported<Result>(
  { id, name }: Agent,
  working: Promise<Result>,
): Promise<{ result: Result } | undefined> {
  const outcome = await working.then(
    (result) => ({ result, error: undefined }),
    (error: unknown) => ({ error: errorData(error) }),
  );
  const { operation } = await call('agent.get', { agent: id });
  if ('result' in outcome) {
    if (operation?.state === 'done' && !isOnShow(id)) showToast(`${name}: ${operation.text}`);
    return outcome;
  }
  const { code, message } = outcome.error;
  if (operation?.text !== message) showToast(message, code !== 'cancelled' && code !== 'nothing-to-do');
  else if (!isOnShow(id)) showToast(`${name}: ${message}`, true);
  return undefined;
}

/** The user has seen `losses`, but not that its teardown would fail. */
export async function removeAgent(agent: string, losses: string[], erase: boolean): Promise<void> {
  const remove = (needsTeardown: boolean): Promise<Agent> =>
    call('agent.remove', { agent, confirmed: true, needsTeardown, losses, erase: erase || undefined });
  try {
    await remove(true);
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'needs-confirmation' && code !== 'unconfirmed') throw error;
    const { paths } = await call('worktree.losses', { agent });
    if (paths.some((path) => !losses.includes(path))) return openDialog({ kind: 'remove', agentId: agent });
    const title = 'Remove it without its teardown?';
    openDialog({ kind: 'confirm', title, text: message, button: 'Remove', run: () => remove(false) });
  }
}

export async function archiveRest({ id, name }: Pick<Agent, 'id' | 'name'>, confirmed = false): Promise<void> {
  try {
    const removed = await call('race.archiveRest', { agent: id, confirmed });
    showToast(`Archived ${listed(removed.map((agent) => agent.name))}.`);
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'needs-confirmation') throw error;
    const run = (): Promise<void> => archiveRest({ id, name }, true);
    openDialog({
      kind: 'confirm',
      title: `Archive all but ${name}?`,
      text: message,
      button: 'Archive',
      run,
    });
  }
}

export async function land(agent: Agent, input: Input<'land.start'>, endsRace: boolean): Promise<void> {
  raceWinners[endsRace ? 'add' : 'delete'](agent.id);
  const hasLanded = await reported(agent, call('land.start', { ...input, agent: agent.id }));
  if (hasLanded && raceWinners.delete(agent.id)) await archiveRest(agent);
}

export async function retry(agent: Agent, { id, kind }: Operation, input: Input<'operation.retry'>): Promise<void> {
  const isDone = await reported(agent, call('operation.retry', { ...input, agent: agent.id, id }));
  if (isDone && kind === 'land' && raceWinners.delete(agent.id)) await archiveRest(agent);
}

export const push = (agent: Agent, input: Input<'pull.publish'>): Promise<unknown> =>
  reported(agent, call('pull.publish', { ...input, agent: agent.id }));

export async function update(agent: Agent, input: Input<'land.update'> = {}): Promise<void> {
  const { conflicts } = (await reported(agent, call('land.update', { ...input, agent: agent.id })))?.result ?? {};
  if (conflicts?.length) showToast(`${agent.name} has the conflicts in ${listed(conflicts)} to resolve.`);
  else if (conflicts) showToast(`Updated ${agent.name}.`);
}

export async function step(direction: 'undo' | 'redo', input: CommandInput<'turn.undo'>): Promise<void> {
  const { files } = await call(`turn.${direction}`, input);
  showToast(`${direction === 'undo' ? 'Undone' : 'Redone'} in ${counted(files.length, 'file')}.`);
}

/** The undo of a turn lists its files first. Another step that the user has named asks only if there is a risk. */
export async function stepTurn(
  agent: string,
  direction: 'undo' | 'redo',
  { operationId, ...target }: Pick<CommandInput<'turn.undo'>, 'seq' | 'checkpoint' | 'operationId'> = {},
): Promise<void> {
  const { checkpoint, seq, tree, clashes, alongside, busy } = await call('turn.preview', {
    agent,
    direction,
    ...target,
  });
  const isNamed = (target.seq ?? target.checkpoint) !== undefined;
  const isPlain =
    isNamed && (direction === 'redo' || seq === undefined) && [...clashes, ...alongside, ...busy].length === 0;
  if (isPlain) await step(direction, { agent, checkpoint, tree, operationId });
  else openDialog({ kind: 'undo', agentId: agent, direction, checkpoint });
}

export async function startJob({ id, name, workspaceId, race }: Agent, kind: 'run' | 'check'): Promise<void> {
  const { file, isConfirmed } = await call('setup.read', { workspaceId });
  const isSet = file ? isConfirmed && file[kind] : false;
  if (!isSet && !(race && kind === 'check' && (isConfirmed || !file)))
    return openDialog({ kind: 'setup', workspaceId });
  const job = await call('job.start', { agent: id, kind, fresh: true });
  if (job.state === 'passed' || (job.state !== 'running' && !isOnShow(id)))
    showToast(`${name}: ${describeJob(job)}`, job.state !== 'passed');
}

export const serverOf = ({ jobs }: Agent): Job | undefined =>
  jobs?.find(({ kind, state }) => kind === 'run' && state === 'running');

export const openServer = async (agent: string): Promise<void> => openLink((await call('job.address', { agent })).url);

export const shellHere = ({ cwd }: Agent): Promise<void> => startAgent({ provider: shellProviderId(), cwd });

export const askForReview = (input: CommandInput<'review.ask'>): Promise<void> =>
  openNew((id) => call('review.ask', { ...input, id }));
