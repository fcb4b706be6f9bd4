import stringWidth from 'string-width';
import type { Agent, Resources } from '../../shared/contract/agents/schemas';
import type { Diagnosis } from '../../shared/contract/host/schemas';
import type { Limits, Policy } from '../../shared/contract/teams/schemas';
import { spentText } from '../../shared/format/cost-wording';
import { sandboxStatusText } from '../../shared/format/sandbox-wording';
import { evidenceLineText, evidenceOf, repairText, verdictText } from '../../shared/format/verdict-wording';
import { describeAgent, describePending, soonTime } from '../../shared/format/wording';
import { describeChanges, describeJob, describeMerge, describePull } from '../../shared/format/work-wording';
import { counted, excerpt } from '../../shared/util/text';

const TITLE_COLUMN_CHARS = 30;

export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? '')), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell))))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Cuts lines to the terminal's width, because a wrapped line would break the columns. */
const fitted = (text: string, { isTTY, columns } = process.stdout): string =>
  isTTY && columns > 0 ? text.replace(new RegExp(`^(.{${columns - 1}}).{2,}$`, 'gmu'), '$1…') : text;

export function agentsText(agents: Agent[]): string {
  if (agents.length === 0) return 'No agents.';
  const rows = agents.map((agent) => [
    agent.name,
    agent.provider,
    agent.role ?? '',
    agent.status,
    agent.title === agent.name ? '' : excerpt(agent.title, TITLE_COLUMN_CHARS),
    describeAgent(agent),
  ]);
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column]);
  return fitted(
    table([['NAME', 'PROVIDER', 'ROLE', 'STATUS', 'TITLE', 'NOW'], ...rows].map((row) => row.filter(isUsed))),
  );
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
    title: agent.title === name ? undefined : agent.title,
    provider,
    view: agent.view,
    status,
    now: describeAgent(agent),
    verdict: agent.verdict && verdictText(agent.verdict),
    repair: agent.repair?.round ? (agent.repair.stopped ?? repairText(agent.repair)) : undefined,
    pending: agent.pending && describePending(agent.pending),
    parent: agent.parent && `${agent.parent}${team?.isDetached ? ' (detached)' : ''}`,
    mirror: agent.mirror && 'its session runs outside Muster',
    account: agent.account,
    'continues at': agent.continuesAt && soonTime(agent.continuesAt),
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
    merge: git?.merge && describeMerge(git.merge),
    [agent.operation?.kind ?? 'operation']: agent.operation?.text,
    ports: git?.worktree?.ports?.join(' to '),
    'pull request': git?.pullRequest && describePull(git.pullRequest),
    cost: spentText(agent.spent)?.replace(/^cost /, ''),
    model,
    effort,
    mode,
    session: sessionId,
    pid,
  };
  return table([
    ...Object.entries(facts).flatMap(([label, value]) => (value === undefined ? [] : [[label, String(value)]])),
    ...(agent.verdict ? evidenceOf(agent.verdict) : []).map((line) => ['evidence', evidenceLineText(line)]),
    ...(queued > 0 ? [['queued', [queued, queuedReason].filter(Boolean).join(': ')]] : []),
    ...(agent.jobs ?? []).flatMap((job) => (job.state === 'running' ? [['job', describeJob(job)]] : [])),
    ...agent.requests.flatMap(({ kind, summary, patterns = [] }) => [
      [kind, summary],
      ...patterns.map((pattern) => ['proposed pattern', pattern]),
    ]),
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

export function diagnosisText({ version, home, providers, sandbox, problems }: Diagnosis): string {
  const found = providers.map(({ id, state, version: its, path }) => [id, state, its ?? '', path ?? '']);
  const advice = providers.flatMap(({ advice, sandboxAdvice }) => [
    ...(advice ? [[advice.text, advice.command].filter(Boolean).join(' Run: ')] : []),
    ...(sandboxAdvice ? [sandboxAdvice] : []),
  ]);
  const wrong = [...advice, ...(sandbox?.isAvailable === false ? [sandboxStatusText(sandbox)] : []), ...problems];
  if (sandbox) found.push(['sandbox', sandbox.isAvailable ? 'ready' : 'missing', '', '']);
  return [`Muster ${version}, with its data in ${home}`, table(found), wrong.join('\n') || 'Nothing is wrong.'].join(
    '\n\n',
  );
}
