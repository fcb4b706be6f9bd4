import { measureResources } from '../../shared/contract/agents/commands';
import * as contract from '../../shared/contract/jobs/commands';
import type { Agents } from '../agents/agents';
import { resourcesOf } from '../agents/resources';
import type { Dispatcher } from '../core/dispatcher';
import type { Jobs } from './jobs';
import type { Operations } from './operations';

interface Deps {
  commands: Dispatcher;
  agents: Agents;
  jobs: Jobs;
  operations: Operations;
}

export function registerJobCommands({ commands, agents, jobs, operations }: Deps): void {
  const idOf = (agent: string): string => agents.find(agent).record.id;

  commands.handle(contract.list, ({ agent }) => {
    const id = agent && idOf(agent);
    return jobs.all(({ agentId }) => agentId === (id ?? agentId));
  });
  commands.handle(contract.readOutput, async ({ job }) => {
    // The state is read first, so that a job that is reported as ended comes with all of its output.
    const found = jobs.find(job);
    return { ...found, text: await jobs.output(found.id) };
  });
  commands.handle(contract.stop, ({ job }) => jobs.stop(jobs.find(job).id));

  commands.handle(contract.cancelOperation, ({ agent, id }) => operations.cancel(idOf(agent), id));
  commands.handle(contract.dismissOperation, ({ agent, id }) =>
    operations.dismiss(idOf(agent), (record) => record.id === id),
  );

  commands.handle(measureResources, () => {
    const ofAgents = agents
      .all()
      .flatMap(({ record, processes }) => (processes ? { name: record.name, tree: processes } : []));
    const ofJobs = jobs
      .running()
      .filter(({ tree }) => tree.roots.length > 0)
      .map(({ job, tree }) => ({ name: `${agents.get(job.agentId)?.record.name ?? 'job'}-${job.kind}`, tree }));
    return resourcesOf([...ofAgents, ...ofJobs]);
  });
}
