import { FileDiff } from 'lucide-react';
import { addAgentAction } from '../../shell/actions';
import { addTabKind } from '../../shell/tab-kinds';
import { lazyView } from '../../ui/lazy-view';
import { resetReview, toggleReview } from './store';

export function registerReview(): void {
  addTabKind({
    kind: 'review',
    title: (id, { agents }) => `Review: ${agents.get(id)?.name}`,
    icon: FileDiff,
    agentId: (id) => id,
    View: lazyView(async () => (await import('./review-tab')).ReviewTab),
    onClose: resetReview,
  });
  addAgentAction({
    id: 'show-changes',
    command: 'review.changes',
    menuOrder: 10,
    when: ({ git }) => git?.changes,
    run: ({ id }) => toggleReview(id),
  });
}
