import { call, desktop } from '../../shell/bridge';
import { attempt, showToast } from '../../ui/toasts';

export const openFile = (path: string, line?: number): void => void attempt(desktop('openFile', { path, line }));

/** Opens a path that is relative to an agent's folder. */
export async function openAgentFile(agent: string, path: string, line?: number): Promise<void> {
  const found = await attempt(call('file.find', { agent, path }));
  if (found?.path) openFile(found.path, line);
  else if (found) showToast(`There is no file ${path} in that agent's folder.`);
}

export const openLink = (url: string): void => void attempt(desktop('openLink', { url }));
