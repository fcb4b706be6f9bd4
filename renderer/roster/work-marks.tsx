import type { ReactNode } from 'react';
import type { Agent } from '../../shared/agent';
import { listed } from '../../shared/text';
import { describePull, LANDING_WORDS } from '../../shared/work-wording';
import { useHost } from '../state/host';

/** The line under an agent that says how its work stands, when there is something to say. */
export function WorkMarks({ agent: { id, name, git, sharesWith, race } }: { agent: Agent }): ReactNode {
  const rivals = useHost(({ findings }) =>
    listed(
      findings.flatMap(({ kind, agentIds, agents }) =>
        kind === 'conflict' && agentIds.includes(id) ? agents[agents[0] === name ? 1 : 0] : [],
      ),
      2,
    ),
  );
  const { landing, pullRequest, behind, base, worktree } = git ?? {};
  const hasFailed = pullRequest?.state === 'open' && pullRequest.checks.some(({ state }) => state === 'failed');
  const marks = [
    [worktree?.isGone && 'Its worktree is gone', 'bad'],
    [landing && LANDING_WORDS[landing]],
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
