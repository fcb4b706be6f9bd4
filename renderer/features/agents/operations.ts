import { at } from '../../../shared/contract/address';
import type { View } from '../../../shared/contract/agents/constants';
import { stoppedWith } from '../../../shared/contract/agents/family';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import { isShell } from '../../../shared/contract/providers/shell';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { call } from '../../shell/bridge';
import { withConfirmation } from '../../shell/confirm-dialog';
import { openDialog } from '../../shell/dialogs';
import { allAgents, findAgent, useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { showToast } from '../../ui/toasts';
import { pickFolders } from '../workspaces/add-folders';

/** Opens the new agent's tab as soon as it is on the roster. Earlier errors are thrown, and later ones show in the tab. */
export async function showNewAgent(
  make: (id: string) => Promise<unknown>,
  host?: string,
  ownId: string = crypto.randomUUID(),
): Promise<void> {
  const id = host ? at(ownId, host) : ownId;
  const listed = Promise.withResolvers<void>();
  const unsubscribe = useHost.subscribe(() => findAgent(id) && listed.resolve());
  await Promise.race([listed.promise, make(ownId)]).finally(unsubscribe);
  showAgent(id);
}

export const startAgent = (input: CommandInput<'agent.start'>): Promise<void> =>
  showNewAgent((id) => call('agent.start', { ...input, id }), undefined, input.id);

export const forkAgent = (agent: string, seq: number): Promise<void> =>
  showNewAgent((id) => call('agent.fork', { agent, seq, id }));

export async function resumeAgent(id: string, change?: Omit<CommandInput<'agent.resume'>, 'agent'>): Promise<void> {
  showAgent(id);
  try {
    await call('agent.resume', { agent: id, ...change });
  } catch (error) {
    const { message } = errorData(error);
    if (findAgent(id)?.problem?.message !== message) showToast(message, true);
  }
}

/** Runs `work` in the given workspace, or else the newest. If there is none, or it is not trusted, asks the user instead. */
export function inWorkspace(workspaceId: string | undefined, work: (workspace: Workspace) => unknown): unknown {
  const { workspaces } = useHost.getState();
  const workspace =
    workspaces.find(({ id }) => id === workspaceId) ??
    workspaces.findLast(({ trusted, problem }) => trusted && !problem) ??
    workspaces.at(-1);
  if (!workspace) return pickFolders();
  return workspace.trusted ? work(workspace) : openDialog({ kind: 'trust', workspaceId: workspace.id });
}

export function newAgent(workspaceId?: string): unknown {
  return inWorkspace(workspaceId, ({ id }) => openDialog({ kind: 'new-agent', workspaceId: id }));
}

/** If the host refuses because a draft in the agent's terminal would be lost, asks the user and retries. */
function confirmDraftLoss(verb: string, run: (consent?: { discardDraft: true }) => Promise<unknown>): Promise<void> {
  return withConfirmation(
    { title: 'Discard the draft in the terminal?', button: `Discard it and ${verb}` },
    (isConfirmed) => run(isConfirmed ? { discardDraft: true } : undefined),
  );
}

export const switchView = (agent: string, view: View, now = false): Promise<void> =>
  confirmDraftLoss('switch', (consent) => call('agent.view', { agent, view, now, ...consent }));

export const stopNow = (agent: string, family?: boolean): Promise<void> =>
  confirmDraftLoss('stop', (consent) => call('agent.stop', { agent, family, ...consent }));

export function stopAgent(agent: Agent): unknown {
  if (agent.mirror)
    return openDialog({
      kind: 'confirm',
      title: `Stop ${agent.name}?`,
      text: `It runs outside Muster. This ends its process (pid ${agent.pid}), with all that it started and any other session that it has open.`,
      button: 'End the process',
      run: () => call('agent.stop', { agent: agent.id, confirmed: true }),
    });
  const hasFamily = stoppedWith(agent, allAgents()).length > 0;
  return hasFamily ? openDialog({ kind: 'stop', agentId: agent.id }) : stopNow(agent.id);
}

export const shellProviderId = (): string => useHost.getState().providers.find(isShell)?.id ?? '';

export function newShell(workspaceId?: string): unknown {
  const provider = shellProviderId();
  return inWorkspace(workspaceId, ({ path }) => startAgent({ provider, cwd: path }));
}

/** The user has agreed to lose the files in `losses`. Asks again if there are more, or if the teardown fails or cannot run. */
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
    const title = code === 'unconfirmed' ? 'Remove it without its teardown?' : 'Remove it anyway?';
    openDialog({ kind: 'confirm', title, text: message, button: 'Remove', run: () => remove(false) });
  }
}
