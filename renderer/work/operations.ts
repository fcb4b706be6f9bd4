import { create } from 'zustand';
import type { Agent } from '../../shared/agent';
import type { CommandInput } from '../../shared/commands';
import { type ErrorData, errorData } from '../../shared/errors';
import { counted, listed } from '../../shared/text';
import { openNew, shellProviderId, startAgent } from '../agents/operations';
import { call } from '../state/bridge';
import { openDialog } from '../state/dialogs';
import { useHost } from '../state/host';
import { showToast } from '../state/toasts';
import { focusedAgentId } from '../tabs/layout';
import { showAgent, useLayout } from '../tabs/store';
import { openLink } from '../ui/links';

export interface Setback extends ErrorData {
  /** Lands again, without the check. */
  skipCheck?(): Promise<void>;
}

/** By agent, why its last landing or update failed, until the person has dealt with it. */
export const useSetbacks = create<Record<string, Setback | undefined>>(() => ({}));

export const clearSetback = (agentId: string): void => useSetbacks.setState({ [agentId]: undefined });

function showSetback({ id, name }: Agent, error: unknown, more?: Partial<Setback>): void {
  const setback = errorData(error);
  if (setback.code === 'cancelled') return showToast(setback.message);
  useSetbacks.setState({ [id]: { ...setback, ...more } });
  if (focusedAgentId(useLayout.getState()) !== id) showToast(`${name}: ${setback.message}`, true);
}

/** The person has seen what will be lost, but not that its teardown would fail. */
export async function removeAgent(agent: string): Promise<void> {
  const remove = (needsTeardown: boolean): Promise<Agent> =>
    call('agent.remove', { agent, confirmed: true, needsTeardown });
  try {
    await remove(true);
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'needs-confirmation' && code !== 'unconfirmed') throw error;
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

export async function land(
  agent: Agent,
  input: Omit<CommandInput<'land.start'>, 'agent'>,
  endsRace: boolean,
): Promise<void> {
  clearSetback(agent.id);
  try {
    const { base, files, leftOut } = await call('land.start', { ...input, agent: agent.id });
    showToast(`Landed ${agent.name} on ${base}, with ${counted(files.length, 'file')}.`);
    if (leftOut.length > 0) showToast(`Left out, and still in its worktree: ${listed(leftOut)}`, true);
  } catch (error) {
    return showSetback(agent, error, { skipCheck: () => land(agent, { ...input, skipCheck: true }, endsRace) });
  }
  if (endsRace) await archiveRest(agent);
}

export async function update(agent: Agent, handBack = false): Promise<void> {
  clearSetback(agent.id);
  try {
    const { conflicts } = await call('land.update', { agent: agent.id, handBack });
    showToast(
      conflicts.length > 0
        ? `${agent.name} has the conflicts in ${listed(conflicts)} to resolve.`
        : `Updated ${agent.name}.`,
    );
  } catch (error) {
    showSetback(agent, error);
  }
}

export async function stepTurn(agent: string, direction: 'undo' | 'redo', seq?: number, force = false): Promise<void> {
  const verb = direction === 'undo' ? 'Undo' : 'Redo';
  try {
    const { files } = await call(`turn.${direction}`, { agent, seq, force });
    showToast(`${verb}ne in ${counted(files.length, 'file')}.`);
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'conflict' && code !== 'needs-confirmation') throw error;
    const text = `${message} The files are saved first, and ${direction === 'undo' ? 'Redo' : 'Undo'} brings them back.`;
    openDialog({
      kind: 'confirm',
      title: `${verb} it anyway?`,
      text,
      button: verb,
      run: () => stepTurn(agent, direction, seq, true),
    });
  }
}

export async function startScript({ id, workspaceId }: Agent, script: 'run' | 'check'): Promise<void> {
  const { file, isConfirmed } = await call('setup.read', { workspaceId });
  if (!file?.[script] || !isConfirmed) return openDialog({ kind: 'setup', workspaceId });
  const shell = await call('script.start', { agent: id, script });
  if (script === 'check') showAgent(shell.id);
}

export const runningScript = (agents: Agent[], { name }: Agent, script: Agent['script']): Agent | undefined =>
  agents.find((shell) => shell.parent === name && shell.script === script && shell.status !== 'exited');

export const serverOf = (agent: Agent): Agent | undefined =>
  agent.script === 'run' && agent.status !== 'exited' ? agent : runningScript(useHost.getState().agents, agent, 'run');

export const openServer = async (agent: string): Promise<void> =>
  openLink((await call('script.address', { agent })).url);

export const shellHere = ({ cwd }: Agent): Promise<void> => startAgent({ provider: shellProviderId(), cwd });

export const askForReview = (input: CommandInput<'review.ask'>): Promise<void> =>
  openNew((id) => call('review.ask', { ...input, id }));
