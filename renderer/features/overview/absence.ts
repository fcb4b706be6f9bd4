import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Finding } from '../../../shared/contract/radar/schemas';
import { describeAgent, failureTitle, plainWords } from '../../../shared/format/wording';
import { describeFiles } from '../../../shared/format/work-wording';

/** A time without the window's focus. */
export interface Absence {
  from: number;
  until: number;
  /** The ids of the conflicts that were known when it began. */
  conflicts: string[];
  /** Those that were there when it ended. */
  conflictsAfter: string[];
}

export const HAPPENINGS = { waits: 'waiting', failed: 'failed', conflict: 'in conflict', ended: 'ended' };

export interface AgentChange {
  kind: keyof typeof HAPPENINGS;
  key: string;
  agentId: string;
  name: string;
  text: string;
}

function ofAgent(agent: Agent, isWithin: (at: number) => boolean): Pick<AgentChange, 'kind' | 'text'> | undefined {
  const { status, since, requests, lastTurn, problem, exitCode } = agent;
  const request = requests.find(({ at }) => isWithin(at));
  if (request) return { kind: 'waits', text: `${request.title}: ${request.summary}` };
  if (status === 'blocked' && isWithin(since)) return { kind: 'waits', text: describeAgent(agent) };
  if ((problem || status === 'exited') && isWithin(since))
    return { kind: problem || exitCode ? 'failed' : 'ended', text: describeAgent({ ...agent, unread: false }) };
  if (!lastTurn || !isWithin(lastTurn.at)) return undefined;
  const { failure, outcome, summary = 'Done' } = lastTurn;
  if (failure) return { kind: 'failed', text: `${failureTitle(failure)}: ${failure.message}` };
  return { kind: 'ended', text: outcome === 'interrupted' ? 'Interrupted' : plainWords(summary) };
}

/** What ended, failed, came into conflict or began to wait, the most pressing first. */
export function happenedIn(absence: Absence, agents: Agent[], findings: Finding[]): AgentChange[] {
  const isWithin = (at: number): boolean => at > absence.from && at <= absence.until;
  const own = agents.flatMap((agent) => {
    const happened = ofAgent(agent, isWithin);
    return happened ? { ...happened, key: agent.id, agentId: agent.id, name: agent.name } : [];
  });
  // After a launch the radar has not looked yet, so a conflict also counts by its agents' work.
  const isNew = ({ id, kind, agentIds }: Finding): boolean =>
    kind === 'conflict' &&
    !absence.conflicts.includes(id) &&
    (absence.conflictsAfter.includes(id) || own.some(({ agentId }) => agentIds.includes(agentId)));
  const conflicts = findings.filter(isNew).map((finding): AgentChange => {
    const [agentId = ''] = finding.agentIds;
    const text = describeFiles(finding, 3).join('; ');
    return { kind: 'conflict', key: finding.id, agentId, name: finding.agents.join(' and '), text };
  });
  const order = Object.keys(HAPPENINGS);
  return [...own, ...conflicts].sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

/** "1 waiting, 3 ended". */
export function tally(happenings: AgentChange[]): string {
  const byKind = Map.groupBy(happenings, ({ kind }) => kind);
  return [...byKind].map(([kind, some]) => `${some.length} ${HAPPENINGS[kind]}`).join(', ');
}
