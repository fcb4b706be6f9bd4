import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { OperationKind } from '../../../shared/contract/jobs/schemas';
import { describeJob, describePull } from '../../../shared/format/work-wording';
import { counted, listed } from '../../../shared/util/text';
import { useHost } from '../../shell/store';
import { useFindings } from '../radar/findings';

const OPERATION_NOUNS: Record<OperationKind, string> = {
  land: 'landing',
  update: 'update',
  push: 'push',
  undo: 'undo',
  redo: 'redo',
  revert: 'revert',
  resolve: 'choice of a side',
  remove: 'removal',
  restore: 'restore',
  remake: 'new worktree',
};

/** The line under an agent with the state of its work: conflicts, operations, its pull request and so on. */
export function WorkMarks({
  agent: { id, name, git, sharesWith, race, operation, jobs, lastTurn, verdict },
}: {
  agent: Agent;
}): ReactNode {
  const conflicting = listed(
    useFindings(id).flatMap(({ kind, agents }) => (kind === 'conflict' ? agents[agents[0] === name ? 1 : 0] : [])),
    2,
  );
  const breaks = useHost(({ readyGroups }) =>
    readyGroups.some(({ result }) => result?.culprits.includes(name) && result.conflicts.length === 0),
  );
  const { merge, pullRequest, behind, base, worktree } = git ?? {};
  const hasFailed = pullRequest?.state === 'open' && pullRequest.checks.some(({ state }) => state === 'failed');
  const overLimit = jobs?.find(({ isOverLimit, startedAt }) => isOverLimit && startedAt >= (lastTurn?.at ?? 0));
  const marks = [
    [overLimit && describeJob(overLimit), 'bad'],
    [worktree?.isGone && 'Its worktree is gone', 'bad'],
    [operation?.state === 'running' && operation.text],
    [operation?.state === 'failed' && `The ${OPERATION_NOUNS[operation.kind]} failed`, 'bad'],
    [
      merge &&
        (merge.conflicts.length > 0 ? counted(merge.conflicts.length, 'unresolved conflict') : 'Conflicts resolved'),
      merge?.conflicts.length ? 'warn' : '',
    ],
    [breaks && 'Fails together with other ready work', 'bad'],
    [conflicting && `Conflicts with ${conflicting}`, 'warn'],
    [sharesWith.length > 0 && `Shares a folder with ${listed(sharesWith, 2)}`],
    [pullRequest && describePull(pullRequest), hasFailed ? 'bad' : ''],
    [verdict?.state !== 'landed' && behind && `${behind} behind ${base}`],
    [race && `In the race “${race}”`],
  ].filter((mark): mark is string[] => Boolean(mark[0]));
  return (
    marks.length > 0 && (
      <span className="doing small dim truncate" title={marks.map(([text]) => text).join('\n')}>
        {marks.map(([text, tone], at) => (
          <span key={text} className={tone}>
            {at > 0 && ' · '}
            {text}
          </span>
        ))}
      </span>
    )
  );
}
