import { sameName } from '../../../shared/contract/address';
import type { Agents } from '../../agents/agents';
import type { AgentRecord } from '../../agents/record';

/** The record of an agent on the roster, or else of an archived one. Throws `not-found`. */
export function recordOf(agents: Agents, nameOrId: string): Readonly<AgentRecord> {
  const archived = agents.named(nameOrId)
    ? undefined
    : (agents.archived.get(nameOrId) ?? agents.archived.all().find(({ record }) => sameName(record.name, nameOrId)));
  return (archived ?? agents.find(nameOrId)).record;
}
