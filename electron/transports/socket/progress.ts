import type { Agent } from '../../../shared/contract/agents/schemas';
import type { HostEvent } from '../../../shared/contract/events';
import { describeAgent } from '../../../shared/format/wording';

export const agentProgress = (agent: Agent): string =>
  `${agent.name}: ${agent.operation?.state === 'running' ? agent.operation.text : describeAgent(agent)}`;

/** The progress line for an event, if it concerns the agent that a command waits for, or the indexing. */
export function progressOf(event: HostEvent, about: string | undefined): string | undefined {
  if (event.type === 'agent' && [event.agent.name, event.agent.id].includes(about ?? ''))
    return agentProgress(event.agent);
  if (event.type !== 'indexing' || about || event.indexing.totalBytes === 0) return undefined;
  return `Indexing the history, ${Math.floor((event.indexing.doneBytes / event.indexing.totalBytes) * 100)}%`;
}
