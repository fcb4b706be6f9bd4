import { ScrollText } from 'lucide-react';
import type { ServerAddress } from '../../../shared/contract/jobs/schemas';
import { addAgentAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { addDialog } from '../../shell/dialogs';
import { addTabKind } from '../../shell/tab-kinds';
import { lazyView } from '../../ui/lazy-view';
import { openServer, startJob } from './operations';
import { defaultJob, serverOf, showJob } from './shown-job';

declare module '../../shell/dialogs' {
  interface Dialogs {
    servers: { agentId: string; servers: ServerAddress[] };
  }
}

export function registerJobs(): void {
  addDialog(
    'servers',
    lazyView(async () => (await import('./servers-dialog')).ServersDialog),
  );
  addTabKind({
    kind: 'jobs',
    title: (id, { agents }) => `Output: ${agents.get(id)?.name}`,
    icon: ScrollText,
    agentId: (id) => id,
    View: lazyView(async () => (await import('./jobs-tab')).JobsTab),
  });
  addAgentAction({
    id: 'run',
    command: 'job.start',
    menuOrder: 60,
    when: (agent) => !serverOf(agent),
    run: (agent) => startJob(agent, 'run'),
  });
  addAgentAction({
    id: 'stop-run',
    command: 'job.stop',
    menuOrder: 70,
    when: serverOf,
    run: (agent) => call('job.stop', { job: serverOf(agent)?.id ?? '' }),
  });
  addAgentAction({
    id: 'open-server',
    command: 'job.address',
    menuOrder: 80,
    when: (agent) => serverOf(agent) ?? agent.sandbox?.servers?.length,
    run: ({ id }) => openServer(id),
  });
  addAgentAction({
    id: 'show-output',
    command: 'job.output',
    menuOrder: 90,
    when: defaultJob,
    run: (agent) => showJob(agent.id, defaultJob(agent)?.id),
  });
}
