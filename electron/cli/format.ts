import type { Agent, Resources } from '../../shared/agent';
import type { Diagnosis } from '../../shared/provider';
import type { Limits, Policy } from '../../shared/team';
import { counted } from '../../shared/text';
import { describeAgent, describePending, soonTime } from '../../shared/wording';
import { describeChanges, describePull } from '../../shared/work-wording';

export function table(rows: string[][]): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function agentsText(agents: Agent[]): string {
  if (agents.length === 0) return 'No agents.';
  const hasRoles = agents.some(({ role }) => role);
  const rows = agents.map((agent) => [
    agent.name,
    agent.provider,
    agent.role ?? '',
    agent.status,
    describeAgent(agent),
  ]);
  const all = [['NAME', 'PROVIDER', 'ROLE', 'STATUS', 'NOW'], ...rows];
  return table(hasRoles ? all : all.map((row) => row.toSpliced(2, 1)));
}

export const policyText = ({ messaging, starting }: Policy): string => `messaging ${messaging}, starting ${starting}`;

const limitsText = (limits: Limits = {}): string | undefined =>
  Object.entries(limits)
    .map(([limit, most]) => `${limit} ${most}`)
    .join(', ') || undefined;

export function agentText(agent: Agent): string {
  const {
    name,
    provider,
    status,
    cwd,
    model,
    effort,
    mode,
    sessionId,
    pid,
    queued,
    queuedReason,
    git,
    sharesWith,
    team,
  } = agent;
  const facts = {
    name,
    provider,
    view: agent.view,
    status,
    now: describeAgent(agent),
    pending: agent.pending && describePending(agent.pending),
    parent: agent.parent && `${agent.parent}${team?.isDetached ? ' (detached)' : ''}`,
    mirror: agent.mirror && 'its session runs outside Muster',
    account: agent.account,
    'goes on at': agent.continuesAt && soonTime(agent.continuesAt),
    role: agent.role,
    channels: team?.channels.join(', ') || undefined,
    policy: team && policyText(team.policy),
    limits: limitsText(team?.limits),
    'family limits': limitsText(team?.familyLimits),
    folder: cwd,
    'shared with': sharesWith.join(', ') || undefined,
    branch: git?.branch,
    changes: git?.problem ?? (git?.changes && describeChanges(git.changes)),
    behind: git?.behind ? `${counted(git.behind, 'commit')} of ${git.base}` : undefined,
    ports: git?.worktree?.ports?.join(' to '),
    'pull request': git?.pullRequest && describePull(git.pullRequest),
    model,
    effort,
    mode,
    session: sessionId,
    pid,
  };
  return table([
    ...Object.entries(facts).flatMap(([label, value]) => (value === undefined ? [] : [[label, String(value)]])),
    ...(queued > 0 ? [['queued', [queued, queuedReason].filter(Boolean).join(': ')]] : []),
    ...agent.requests.map(({ kind, summary }) => [kind, summary]),
    ...agent.unavailable.map((text) => ['unavailable', text]),
  ]);
}

export function resourcesText(all: Resources[]): string {
  const rows = all.map(({ agent, processes, cpuPercent, memoryMb, ports }) => [
    agent,
    `${cpuPercent}%`,
    `${memoryMb} MB`,
    `${processes}`,
    ports.join(', '),
  ]);
  return rows.length > 0 ? table([['NAME', 'CPU', 'MEMORY', 'PROCESSES', 'PORTS'], ...rows]) : 'No agent is running.';
}

export function diagnosisText({ version, home, providers, problems }: Diagnosis): string {
  const found = providers.map(({ id, state, version: its, path }) => [id, state, its ?? '', path ?? '']);
  const advice = providers.flatMap(({ advice }) =>
    advice ? [advice.text, advice.command].filter(Boolean).join(' Run: ') : [],
  );
  const wrong = [...advice, ...problems];
  return [`Muster ${version}, with its data in ${home}`, table(found), wrong.join('\n') || 'Nothing is wrong.'].join(
    '\n\n',
  );
}
