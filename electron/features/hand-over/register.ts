import { getBrief, handOver } from '../../../shared/contract/accounts/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Store } from '../../store/store';
import type { Resets } from '../accounts/resets';
import type { Review } from '../review/review';
import { writeBrief } from './brief';
import { HandOvers } from './hand-overs';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  review: Review;
  resets: Resets;
  commands: Dispatcher;
}

export function registerHandOver(deps: Deps): { handOvers: HandOvers } {
  const { store, agents, launcher, review, resets, commands } = deps;
  const defaultBrief = (agent: AgentHandle): Promise<string> => writeBrief(store.transcripts, review, agent);
  const handOvers = new HandOvers({ launcher, resets, defaultBrief });
  commands.handle(getBrief, async ({ agent }) => ({ text: await defaultBrief(agents.find(agent)) }));
  agentHandlers(commands, agents)(handOver, (agent, input) => handOvers.handOver(agent, input));
  return { handOvers };
}
