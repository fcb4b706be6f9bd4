import { History } from 'lucide-react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { addAction } from '../../shell/actions';
import { openDialog } from '../../shell/dialogs';
import { findProvider } from '../../shell/store';
import { addTabKind } from '../../shell/tab-kinds';
import { showTab } from '../../shell/tabs';
import { lazyView } from '../../ui/lazy-view';
import { exportTranscript } from './export';
import { HISTORY_TAB, pickResult } from './search';

function exportAgent({ id, name, mirror, sessionId }: Agent): Promise<void> {
  return exportTranscript(mirror && sessionId ? { session: sessionId } : { agent: id }, name);
}

export function registerHistory(): void {
  addTabKind({
    kind: HISTORY_TAB.kind,
    title: () => 'History',
    icon: History,
    View: lazyView(async () => (await import('./history-tab')).HistoryTab),
    closesOnEscape: true,
    onClose: () => pickResult(undefined),
  });
  addAction({ id: 'history', command: 'history.search', run: () => showTab(HISTORY_TAB) });
  // These two commands name a session or a transcript on this host, and not an agent.
  addAction({
    id: 'adopt',
    command: 'history.adopt',
    menuOrder: 170,
    when: ({ agent }) => agent?.mirror && !agent.host,
    run: ({ agent }) => openDialog({ kind: 'new-agent', session: agent?.sessionId, provider: agent?.provider }),
  });
  addAction({
    id: 'export',
    command: 'history.export',
    menuOrder: 190,
    when: ({ agent }) => agent && !agent.host && findProvider(agent.provider)?.can.transcript,
    run: ({ agent }) => agent && exportAgent(agent),
  });
}
