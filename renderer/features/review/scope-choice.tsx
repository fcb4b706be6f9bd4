import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Scope } from '../../../shared/contract/review/schemas';
import { useCanRun } from '../../shell/access';
import { MenuButton } from '../../ui/menu';
import { changeReview } from './store';

export function ScopeChoice({ agent: { id, git }, scope }: { agent: Agent; scope: Scope }): ReactNode {
  const labels = { base: git?.base ? `against ${git.base}` : 'in its folder', unreviewed: 'since the last review' };
  const canFinish = useCanRun('review.finish', id);
  const items = (canFinish ? (['base', 'unreviewed'] as const) : (['base'] as const)).map((each) => ({
    label: labels[each],
    isChosen: each === scope,
    run: () => changeReview(id, { scope: each }),
  }));
  return (
    <MenuButton label="Which changes" text={typeof scope === 'number' ? 'in one turn' : labels[scope]} items={items} />
  );
}
