import type { Agent } from '../../shared/contract/agents/schemas';
import type { Archive } from '../../shared/contract/archives/schemas';
import type { Undone, UndoPreview } from '../../shared/contract/checkpoints/schemas';
import type { Job } from '../../shared/contract/jobs/schemas';
import type { Landed } from '../../shared/contract/landing/schemas';
import type { Standing } from '../../shared/contract/races/schemas';
import type { Finding } from '../../shared/contract/radar/schemas';
import type { Changes } from '../../shared/contract/review/schemas';
import type { Workspace } from '../../shared/contract/workspaces/schemas';
import { spentText } from '../../shared/format/cost-wording';
import { rescuedText } from '../../shared/format/disk-wording';
import { diffstatText, shortDuration } from '../../shared/format/wording';
import { describeChanges, describeCheck, describeFiles } from '../../shared/format/work-wording';
import { counted, excerpt, listed } from '../../shared/util/text';
import { table } from './format';

export const NO_CHANGES = 'No changes.';

const shortId = ({ id }: Job): string => id.slice(0, 8);

export function changesText({ files, leftOut }: Changes): string {
  const rows = files.map((file) => [
    file.status,
    file.oldPath ? `${file.oldPath} -> ${file.path}` : file.path,
    file.isBinary ? 'binary' : diffstatText(file),
  ]);
  return (table(rows) || NO_CHANGES) + (leftOut.length > 0 ? `\nNot included: ${listed(leftOut)}` : '');
}

export function undoneText(verb: string, { files, kept }: Undone): string {
  const left = kept.length > 0 ? `\nLeft as they are: ${listed(kept)}` : '';
  return `${verb} ${counted(files.length, 'file')}${files.length > 0 ? `: ${listed(files)}` : '.'}${left}`;
}

export function undoPreviewText({ files, clashes, alongside, busy }: UndoPreview): string {
  const rows = files.map(({ path, isUnnamed, isKept }) => [
    path,
    [
      isUnnamed && 'no tool call of the turn names it',
      isKept && 'stays as it is',
      clashes.includes(path) && 'clashes with a later edit',
    ]
      .filter(Boolean)
      .join('; '),
  ]);
  return [
    table(rows),
    alongside.length > 0 && `${listed(alongside)} worked in the same folder during that turn.`,
    busy.length > 0 && `${listed(busy)} is at work in the same folder.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function jobsText(jobs: Job[], agents: Agent[]): string {
  if (jobs.length === 0) return 'No jobs.';
  const rows = jobs.map((job) => [
    shortId(job),
    agents.find(({ id }) => id === job.agentId)?.name ?? '',
    job.kind,
    job.queuePlace ? `waiting (${job.queuePlace})` : job.state,
    shortDuration((job.endedAt ?? Date.now()) - job.startedAt),
    excerpt(job.command, 60),
  ]);
  return table([['ID', 'NAME', 'KIND', 'STATE', 'TIME', 'COMMAND'], ...rows]);
}

export const failureText = (job: Job, agent: string): string =>
  `${job.failingLines ? `\n${job.failingLines}\n\n` : ''}\`muster job log ${shortId(job)}\` prints all of the output, and \`muster job send ${agent}\` hands it back.`;

export function findingsText(findings: Finding[]): string {
  return (
    table(findings.map((finding) => [finding.kind, finding.agents.join(' and '), describeFiles(finding).join('; ')])) ||
    'Nothing conflicts or overlaps, apart from what you have dismissed.'
  );
}

export function landedText({ agent, base, commit, files, leftOut, notes }: Landed): string {
  const left = leftOut.length > 0 ? `\nNot included, and still in its worktree: ${listed(leftOut)}` : '';
  return [
    `Landed ${agent} on ${base} as ${commit.slice(0, 7)}, with ${counted(files.length, 'file')}.${left}`,
    ...notes,
  ].join('\n');
}

export const NEEDS_CONSENT =
  'This machine has no sandbox, so Muster starts no check by itself. `muster job consent --give`, in the workspace, allows it.';

export function standingsText(standings: Standing[]): string {
  const rows = standings.map((each) => [
    each.agent,
    each.status,
    each.verdict?.state ?? '',
    describeChanges(each.changes),
    describeCheck(each),
    shortDuration(each.durationMs),
    spentText(each.spent) ?? '',
  ]);
  const consent = standings.some(({ needsConsent }) => needsConsent) ? [NEEDS_CONSENT] : [];
  const problems = standings.flatMap(({ agent, problem }) => (problem ? `${agent}: ${excerpt(problem)}` : []));
  return [
    table([['NAME', 'STATUS', 'VERDICT', 'CHANGES', 'CHECK', 'TIME', 'COST'], ...rows]),
    ...problems,
    ...consent,
  ].join('\n');
}

export function archivesText(archives: Archive[], workspaces: Workspace[]): string {
  if (archives.length === 0) return 'No archives.';
  const notes = archives.flatMap(({ name, rescued }) => (rescued ? `${name} has ${rescuedText(rescued)}` : []));
  const rows = table([
    ['NAME', 'BRANCH', 'ARCHIVED', 'ID', 'WORKSPACE'],
    ...archives.map(({ name, branch, at, id, workspaceId }) => [
      name,
      branch,
      `${shortDuration(Date.now() - at)} ago`,
      id,
      workspaces.find((workspace) => workspace.id === workspaceId)?.name ?? '',
    ]),
  ]);
  return [rows, ...notes].join('\n');
}
