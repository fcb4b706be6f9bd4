import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Finding } from '../../../shared/contract/radar/schemas';
import type { VerdictState } from '../../../shared/contract/verdicts/constants';
import { describeAgent, failureTitle, plainWords } from '../../../shared/format/wording';
import { describeFiles } from '../../../shared/format/work-wording';

/** A period in which the window did not have the focus. */
export interface Absence {
  from: number;
  until: number;
  /** The ids of the conflicts that were known when it began. */
  conflicts: string[];
  /** The ids of the conflicts that were known when it ended. */
  conflictsAfter: string[];
}

export const EVENT_WORDS = { waits: 'waiting', failed: 'failed', conflict: 'in conflict', ended: 'ended' };

export interface MissedEvent {
  kind: keyof typeof EVENT_WORDS;
  key: string;
  agentId: string;
  name: string;
  text: string;
}

const KINDS: Partial<Record<VerdictState, MissedEvent['kind']>> = { asks: 'waits', failing: 'failed' };

function eventOf(agent: Agent, isWithin: (at: number) => boolean): Pick<MissedEvent, 'kind' | 'text'> | undefined {
  const { status, since, requests, lastTurn, problem, exitCode, verdict } = agent;
  const request = requests.find(({ at }) => isWithin(at));
  if (request) return { kind: 'waits', text: `${request.title}: ${request.summary}` };
  if (status === 'blocked' && isWithin(since)) return { kind: 'waits', text: describeAgent(agent) };
  if ((problem || status === 'exited') && isWithin(since))
    return { kind: problem || exitCode ? 'failed' : 'ended', text: describeAgent({ ...agent, unread: false }) };
  if (!lastTurn || !isWithin(lastTurn.at)) return undefined;
  const { failure, outcome, summary = 'Done' } = lastTurn;
  if (failure) return { kind: 'failed', text: `${failureTitle(failure)}: ${failure.message}` };
  if (verdict && verdict.state !== 'unchanged')
    return { kind: KINDS[verdict.state] ?? 'ended', text: describeAgent(agent) };
  return { kind: 'ended', text: outcome === 'interrupted' ? 'Interrupted' : plainWords(summary) };
}

/** What ended, failed, came into conflict or began to wait during an absence, most urgent first. */
export function missedDuring(absence: Absence, agents: Agent[], findings: Finding[]): MissedEvent[] {
  const isWithin = (at: number): boolean => at > absence.from && at <= absence.until;
  const own = agents.flatMap((agent) => {
    const event = eventOf(agent, isWithin);
    return event ? { ...event, key: agent.id, agentId: agent.id, name: agent.name } : [];
  });
  // Just after a launch the radar has not run yet, so a conflict also counts as new if one of its agents did something.
  const isNew = ({ id, kind, agentIds }: Finding): boolean =>
    kind === 'conflict' &&
    !absence.conflicts.includes(id) &&
    (absence.conflictsAfter.includes(id) || own.some(({ agentId }) => agentIds.includes(agentId)));
  const conflicts = findings.filter(isNew).map((finding): MissedEvent => {
    const [agentId = ''] = finding.agentIds;
    const text = describeFiles(finding, 3).join('; ');
    return { kind: 'conflict', key: finding.id, agentId, name: finding.agents.join(' and '), text };
  });
  const order = Object.keys(EVENT_WORDS);
  return [...own, ...conflicts].sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

/** For example, "1 waiting, 3 ended". */
export function summarise(missed: MissedEvent[]): string {
  const byKind = Map.groupBy(missed, ({ kind }) => kind);
  return [...byKind].map(([kind, some]) => `${some.length} ${EVENT_WORDS[kind]}`).join(', ');
}
