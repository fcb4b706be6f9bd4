import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Scope } from '../../../shared/contract/review/schemas';
import { MenuButton } from '../../ui/menu';
import { changeReview } from './store';

export function ScopeChoice({ agent: { id, git, host }, scope }: { agent: Agent; scope: Scope }): ReactNode {
  const labels = { base: git?.base ? `against ${git.base}` : 'in its folder', unreviewed: 'since the last review' };
  const items = (host ? (['base'] as const) : (['base', 'unreviewed'] as const)).map((each) => ({
    label: labels[each],
    isChosen: each === scope,
    run: () => changeReview(id, { scope: each }),
  }));
  return (
    <MenuButton label="Which changes" text={typeof scope === 'number' ? 'in one turn' : labels[scope]} items={items} />
  );
}
