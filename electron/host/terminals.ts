import { isRemote } from '../../shared/contract/address';
import { requireTerminal } from '../agents/refusals';
import type { Roster } from '../agents/roster';
import type { Host } from '../core/api';
import type { MeshTerminals } from '../features/mesh/register';
import { forbidden } from '../features/teams/actor';
import type { Jobs } from '../jobs/jobs';

/** A terminal belongs to an agent on this host, to a job, or to an agent on another host. Only the user opens one. */
export function terminalOpener(roster: Roster, jobs: Jobs, mesh: MeshTerminals): Host['openTerminal'] {
  return (agent, caller, onOutput, isPartial = false) => {
    if (caller.kind === 'agent') throw forbidden(roster.find(caller.agentId));
    const address = mesh.localAddress(agent);
    if (isRemote(address)) return mesh.openRemoteTerminal(address, onOutput, isPartial);
    if (jobs.get(address)?.hasTerminal) return jobs.openTerminal(address, onOutput, isPartial);
    const found = roster.find(address);
    requireTerminal(found);
    return found.viewers.open(onOutput, isPartial);
  };
}
