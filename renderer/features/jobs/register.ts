import { ScrollText } from 'lucide-react';
import { addAgentAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { addTabKind } from '../../shell/tab-kinds';
import { lazyView } from '../../ui/lazy-view';
import { openServer, startJob } from './operations';
import { defaultJob, serverOf, showJob } from './shown-job';

export function registerJobs(): void {
  addTabKind({
    kind: 'jobs',
    title: (id, { agents }) => `Output: ${agents.get(id)?.name}`,
    icon: ScrollText,
    agentId: (id) => id,
    View: lazyView(async () => (await import('./jobs-tab')).JobsTab),
  });
  addAgentAction({ id: 'check', command: 'job.start', run: (agent) => startJob(agent, 'check') });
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
    when: (agent) => serverOf(agent) ?? agent.sandbox?.serverPort,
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
