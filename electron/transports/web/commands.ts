import { issueTicket } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/console/commands';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { requireTerminal } from '../../agents/refusals';
import type { Dispatcher } from '../../core/dispatcher';
import type { Endpoint } from './endpoint';

interface Deps {
  commands: Dispatcher;
  agents: Agents;
  endpoint: Endpoint;
  /** Why the peer may not use the agent's terminal at this moment. */
  terminalRefusal(peer: string, agent: AgentHandle): string | undefined;
}

export function registerWebCommands({ commands, agents, endpoint, terminalRefusal }: Deps): void {
  commands.handle(issueTicket, ({ agent }, { peer }) => {
    const found = agents.find(agent);
    requireTerminal(found);
    return endpoint.ticketFor(found.record.id, () => (peer ? terminalRefusal(peer, found) : undefined));
  });
  commands.handle(contract.link, (input) => endpoint.console.link(input));
  commands.handle(contract.turnOff, () => endpoint.console.turnOff());
}
