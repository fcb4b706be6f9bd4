import { MusterError } from '../../shared/contract/errors';
import type { Roster } from '../agents/roster';
import type { Supervisor } from '../agents/supervisor';
import { type Caller, type ClientInfo, USER } from '../core/api';
import type { Jobs } from '../jobs/jobs';
import { belongsTo, type ProcessEntry } from '../platform/processes';

/**
 * The agent that the nearest of these processes belongs to. A job counts as its agent. This uses the stored records,
 * since a call can come before recovery.
 */
function findByAncestry(ancestry: ProcessEntry[], roster: Roster, jobs: Jobs): Supervisor | undefined {
  for (const entry of ancestry) {
    const agent = roster.all().find(({ processes }) => processes && belongsTo(entry, processes));
    // A shell tab is the user's own terminal.
    if (agent) return agent.record.kind === 'shell' ? undefined : agent;
    const job = jobs.ownerOf(entry);
    if (!job) continue;
    const owner = roster.get(job.agentId);
    if (!owner || owner.record.kind === 'shell')
      throw new MusterError('forbidden', `A ${job.kind} command cannot call Muster as the user.`);
    return owner;
  }
  return undefined;
}

/** Ancestry takes precedence, since a process can change its environment. */
export function identify(
  token: string | undefined,
  { sessionIds = [], ancestry = [] }: ClientInfo,
  roster: Roster,
  jobs: Jobs,
): Caller {
  const agent =
    findByAncestry(ancestry, roster, jobs) ??
    (token === undefined ? roster.findBySession(sessionIds) : roster.findByToken(token));
  if (agent) return { kind: 'agent', agentId: agent.record.id };
  if (token === undefined) return USER;
  throw new MusterError('forbidden', 'MUSTER_AGENT_TOKEN is not the token of a running agent of this host.');
}
