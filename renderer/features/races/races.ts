import type { Agent } from '../../../shared/contract/agents/schemas';
import { agentsWhere } from '../../shell/agent-map';
import type { Tab } from '../../shell/layout';
import type { HostState } from '../../shell/store';

export const standingsTab = (race: string): Tab => ({ kind: 'standings', id: race });

const selectEntrants = agentsWhere(({ race, host }) => race !== undefined && !host);

export const entrantsOf = (race: string, host: HostState): Agent[] =>
  selectEntrants(host).filter((agent) => agent.race === race);
