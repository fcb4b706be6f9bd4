import { Plus, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { MODE_LABELS } from '../../../shared/contract/agents/constants';
import { AGENT_ACTIONS, menuItems, runAction } from '../../shell/actions';
import { moveTab, type Pane } from '../../shell/layout';
import { useAgent } from '../../shell/store';
import { dragTab, takeTabs } from '../../shell/tab-drag';
import { changeLayout, showAgent } from '../../shell/tabs';
import { IconButton } from '../../ui/icon-button';
import { RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';

function Tab({ agentId, pane }: { agentId: string; pane: Pane }): ReactNode {
  const agent = useAgent(agentId);
  if (!agent) return null;
  const next = pane.tabs[pane.tabs.indexOf(agentId) + 1];
  const close = (): void => runAction('close-tab', agent);
  return (
    <RightClickMenu items={menuItems(['split', 'close-tab', ...AGENT_ACTIONS], agent)}>
      <div
        className="tab row"
        data-active={agentId === pane.active}
        {...dragTab(agentId)}
        {...takeTabs((dragged, half) =>
          changeLayout((layout) => moveTab(layout, dragged, pane.id, half === 'left' ? agentId : next)),
        )}
      >
        <button
          type="button"
          role="tab"
          className="row"
          aria-selected={agentId === pane.active}
          onClick={() => showAgent(agentId)}
          onKeyDown={({ key }) => key === 'Delete' && close()}
          onAuxClick={({ button }) => button === 1 && close()}
        >
          <StatusMark agent={agent} />
          <span className={`cut ${agent.unread ? 'strong' : ''}`}>{agent.name}</span>
          {agent.mode === 'full' && <span className="badge">{MODE_LABELS.full}</span>}
        </button>
        {/* A tab list may hold only tabs, so this is for the pointer alone. The keyboard has Delete and a shortcut. */}
        <button type="button" className="icon-button" aria-hidden tabIndex={-1} title="Close the tab" onClick={close}>
          <X size={15} />
        </button>
      </div>
    </RightClickMenu>
  );
}

export function TabStrip({ pane }: { pane: Pane }): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the active tab is found in the page
  useEffect(() => {
    // An observer also reports the size that it starts with.
    const observer = new ResizeObserver(() =>
      list.current?.querySelector('[data-active=true]')?.scrollIntoView({ inline: 'nearest' }),
    );
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, [pane.active, pane.tabs]);
  return (
    <div
      className="tab-strip row"
      {...takeTabs((dragged) => changeLayout((layout) => moveTab(layout, dragged, pane.id)))}
    >
      <div
        ref={list}
        className="tab-list"
        role="tablist"
        aria-label="Open agents"
        onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}
      >
        {pane.tabs.map((agentId) => (
          <Tab key={agentId} agentId={agentId} pane={pane} />
        ))}
      </div>
      <IconButton icon={Plus} label="New agent in this pane" onClick={() => runAction('new-agent')} />
    </div>
  );
}
