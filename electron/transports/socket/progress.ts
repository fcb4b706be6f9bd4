import type { Agent } from '../../../shared/contract/agents/schemas';
import type { SessionEvent } from '../../../shared/contract/sessions/protocol';
import { updateRoster } from '../../../shared/contract/sessions/roster-copy';
import { describeAgent } from '../../../shared/format/wording';

const agentProgress = (agent: Agent): string =>
  `${agent.name}: ${agent.operation?.state === 'running' ? agent.operation.text : describeAgent(agent)}`;

/** Returns a listener for a session, which reports on the agent that a command waits for, or else on the indexing. */
export function progressListener(
  about: string | undefined,
  report: (text: string) => void,
): (event: SessionEvent) => void {
  const agents = new Map<string, Agent>();
  return (event) => {
    const changed = updateRoster(agents, event);
    const agent = event.type === 'snapshot' ? agents.get(about ?? '') : changed;
    if (agent && [agent.name, agent.id].includes(about ?? '')) report(agentProgress(agent));
    if (event.type !== 'indexing' || about || event.indexing.totalBytes === 0) return;
    report(`Indexing the history, ${Math.floor((event.indexing.doneBytes / event.indexing.totalBytes) * 100)}%`);
  };
}
