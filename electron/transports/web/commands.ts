import { issueTicket } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/console/commands';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Dispatcher } from '../../core/dispatcher';
import type { Endpoint } from './endpoint';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  endpoint: Endpoint;
  /** Why the peer may not use the agent's terminal at this moment. */
  terminalRefusal(peer: string, agent: Supervisor): string | undefined;
}

export function registerWebCommands({ commands, roster, endpoint, terminalRefusal }: Deps): void {
  commands.handle(issueTicket, ({ agent }, { peer }) => {
    const found = roster.find(agent);
    found.requireTerminal();
    return endpoint.ticketFor(found.record.id, () => (peer ? terminalRefusal(peer, found) : undefined));
  });
  commands.handle(contract.link, (input) => endpoint.console.link(input));
  commands.handle(contract.turnOff, () => endpoint.console.turnOff());
}
