import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeJob } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { isFocusedAgent } from '../../shell/on-screen';
import { showToast } from '../../ui/toasts';
import { openLink } from '../files/open';

export async function startJob({ id, name, workspaceId, race }: Agent, kind: 'run' | 'check'): Promise<void> {
  const { file, isConfirmed } = await call('setup.read', { workspaceId });
  const isSet = file ? isConfirmed && file[kind] : false;
  if (!isSet && !(race && kind === 'check' && (isConfirmed || !file)))
    return openDialog({ kind: 'setup', workspaceId });
  const job = await call('job.start', { agent: id, kind, fresh: true });
  if (job.state === 'passed' || (job.state !== 'running' && !isFocusedAgent(id)))
    showToast(`${name}: ${describeJob(job)}`, job.state !== 'passed');
}

export async function openServer(agentId: string): Promise<void> {
  const { url, servers } = await call('job.address', { agent: agentId });
  if (servers.length > 1) openDialog({ kind: 'servers', agentId, servers });
  else openLink(url);
}
