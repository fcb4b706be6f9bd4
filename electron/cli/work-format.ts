import { counted, excerpt, listed } from '../../shared/text';
import { costText, diffstatText, shortDuration } from '../../shared/wording';
import type { Archive, Changes, Finding, Landed, Setup, Standing, Undone } from '../../shared/work';
import { describeChanges, describeCheck, describeFiles, setupFields } from '../../shared/work-wording';
import { table } from './format';

export const NO_CHANGES = 'No changes.';

export function changesText({ files }: Changes): string {
  const rows = files.map((file) => [
    file.status,
    file.oldPath ? `${file.oldPath} -> ${file.path}` : file.path,
    file.isBinary ? 'binary' : diffstatText(file),
  ]);
  return table(rows) || NO_CHANGES;
}

export function undoneText(verb: string, { files, kept }: Undone): string {
  const left = kept.length > 0 ? `\nLeft as they are, because git does not hold them: ${listed(kept)}` : '';
  return `${verb} ${counted(files.length, 'file')}${files.length > 0 ? `: ${listed(files)}` : '.'}${left}`;
}

export function findingsText(findings: Finding[]): string {
  return (
    table(findings.map((finding) => [finding.kind, finding.agents.join(' and '), describeFiles(finding).join('; ')])) ||
    'Nothing conflicts or overlaps, apart from what you have dismissed.'
  );
}

export function landedText({ agent, base, commit, files, leftOut }: Landed): string {
  const left = leftOut.length > 0 ? `\nLeft out, and still in its worktree: ${listed(leftOut)}` : '';
  return `Landed ${agent} on ${base} as ${commit.slice(0, 7)}, with ${counted(files.length, 'file')}.${left}`;
}

export function standingsText(standings: Standing[]): string {
  const rows = standings.map((each) => [
    each.agent,
    each.status,
    describeChanges(each.changes),
    describeCheck(each),
    shortDuration(each.durationMs),
    each.costUsd ? costText(each.costUsd) : '',
  ]);
  const problems = standings.flatMap(({ agent, problem }) => (problem ? `${agent}: ${excerpt(problem)}` : []));
  return [table([['NAME', 'STATUS', 'CHANGES', 'CHECK', 'TIME', 'COST'], ...rows]), ...problems].join('\n');
}

export function archivesText(archives: Archive[]): string {
  if (archives.length === 0) return 'No archives.';
  return table([
    ['NAME', 'BRANCH', 'ARCHIVED', 'ID'],
    ...archives.map(({ name, branch, at, id }) => [name, branch, `${shortDuration(Date.now() - at)} ago`, id]),
  ]);
}

export function setupText({ path, file, isConfirmed, suggestion }: Setup): string {
  if (!file) return `There is no ${path}.${suggestion ? ` With --write it would be:\n\n${suggestion.trimEnd()}` : ''}`;
  return `${path} is ${isConfirmed ? 'confirmed' : 'not confirmed'}.\n\n${table(setupFields(file))}`.trimEnd();
}
