import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { OperationKind } from '../../../shared/contract/jobs/schemas';
import { describePull } from '../../../shared/format/work-wording';
import { counted, listed } from '../../../shared/util/text';
import { useHost } from '../../shell/store';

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

/** The line under an agent that says how its work stands, when there is something to say. */
export function WorkMarks({ agent: { id, name, git, sharesWith, race, operation } }: { agent: Agent }): ReactNode {
  const rivals = useHost(({ findings }) =>
    listed(
      findings.flatMap(({ kind, agentIds, agents }) =>
        kind === 'conflict' && agentIds.includes(id) ? agents[agents[0] === name ? 1 : 0] : [],
      ),
      2,
    ),
  );
  const { merge, pullRequest, behind, base, worktree } = git ?? {};
  const hasFailed = pullRequest?.state === 'open' && pullRequest.checks.some(({ state }) => state === 'failed');
  const marks = [
    [worktree?.isGone && 'Its worktree is gone', 'bad'],
    [operation?.state === 'running' && operation.text],
    [operation?.state === 'failed' && `The ${OPERATION_NOUNS[operation.kind]} failed`, 'bad'],
    [
      merge &&
        (merge.conflicts.length > 0 ? counted(merge.conflicts.length, 'unresolved conflict') : 'Conflicts resolved'),
      merge?.conflicts.length ? 'warn' : '',
    ],
    [rivals && `Conflicts with ${rivals}`, 'warn'],
    [sharesWith.length > 0 && `Shares a folder with ${listed(sharesWith, 2)}`],
    [pullRequest && describePull(pullRequest), hasFailed ? 'bad' : ''],
    [behind && `${behind} behind ${base}`],
    [race && `In the race “${race}”`],
  ].filter((mark): mark is string[] => Boolean(mark[0]));
  return (
    marks.length > 0 && (
      <span className="doing small dim cut" title={marks.map(([text]) => text).join('\n')}>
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
