import { isRemote } from '../../shared/contract/address';
import type { Roster } from '../agents/roster';
import type { Host } from '../core/api';
import type { Mesh } from '../features/mesh/mesh';
import { openRemoteTerminal } from '../features/mesh/remote-terminal';
import { forbidden } from '../features/teams/policies';
import type { Jobs } from '../jobs/jobs';

/** A terminal belongs to an agent on this host, to a job, or to an agent on another host. Only the user opens one. */
export function terminalOpener(roster: Roster, jobs: Jobs, mesh: Mesh): Host['openTerminal'] {
  return (agent, caller, onOutput, isPartial = false) => {
    if (caller.kind === 'agent') throw forbidden(roster.find(caller.agentId));
    const address = mesh.local(agent);
    if (isRemote(address)) return openRemoteTerminal(mesh.require(), address, onOutput, isPartial);
    if (jobs.get(address)?.hasTerminal) return jobs.openTerminal(address, onOutput, isPartial);
    const found = roster.find(address);
    found.requireTerminal();
    return found.viewers.open(onOutput, isPartial);
  };
}
