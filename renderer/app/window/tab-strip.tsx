import { Plus, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { agentMenu, menuItems, runAction, targetOfTab } from '../../shell/actions';
import type { Tab } from '../../shell/layout';
import { isSameTab, moveTab, type Pane, tabKey } from '../../shell/layout';
import { dragTab, tabDropTarget } from '../../shell/tab-drag';
import { agentIdOf, kindOf, useTabTitle } from '../../shell/tab-kinds';
import { changeLayout, dismissTab, showTab } from '../../shell/tabs';
import { IconButton } from '../../ui/icon-button';
import { RightClickMenu } from '../../ui/menu';
import type { MenuItem } from '../../ui/menu-types';

function TabLabel({ tab }: { tab: Tab }): ReactNode {
  const title = useTabTitle(tab);
  const { Label, icon: Icon } = kindOf(tab) ?? {};
  if (Label) return <Label id={tab.id} />;
  return (
    <>
      {Icon && <Icon size={13} aria-hidden />}
      <span className="truncate">{title}</span>
    </>
  );
}

function tabMenu(tab: Tab): MenuItem[] {
  const target = targetOfTab(tab);
  return [...menuItems(['split', 'close-tab'], target), ...(target.agent ? agentMenu(target.agent) : [])];
}

function TabButton({ tab, next, pane }: { tab: Tab; next: Tab | undefined; pane: Pane }): ReactNode {
  const isActive = isSameTab(tab, pane.active);
  const close = (): void => dismissTab(tab);
  return (
    <RightClickMenu items={() => tabMenu(tab)}>
      <div
        className="tab row"
        data-active={isActive}
        {...dragTab(tab)}
        {...tabDropTarget((dragged, half) =>
          changeLayout((layout) => moveTab(layout, dragged, pane.id, half === 'left' ? tab : next)),
        )}
      >
        <button
          type="button"
          role="tab"
          className="row"
          aria-selected={isActive}
          onClick={() => showTab(tab)}
          onKeyDown={({ key }) => key === 'Delete' && close()}
          onAuxClick={({ button }) => button === 1 && close()}
        >
          <TabLabel tab={tab} />
        </button>
        {/* A tab list may contain only tabs, so this is for the pointer only. The keyboard has Delete and a shortcut. */}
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
    // A ResizeObserver also fires once when it starts observing.
    const observer = new ResizeObserver(() =>
      list.current?.querySelector('[data-active=true]')?.scrollIntoView({ inline: 'nearest' }),
    );
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, [pane.active, pane.tabs]);
  return (
    <div
      className="tab-strip row"
      {...tabDropTarget((dragged) => changeLayout((layout) => moveTab(layout, dragged, pane.id)))}
    >
      <div
        ref={list}
        className="tab-list"
        role="tablist"
        aria-label="Open tabs"
        onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}
      >
        {pane.tabs.map((tab, index) => (
          <TabButton key={tabKey(tab)} tab={tab} next={pane.tabs[index + 1]} pane={pane} />
        ))}
      </div>
      {pane.tabs.some(agentIdOf) && (
        <IconButton icon={Plus} label="New agent in this pane" onClick={() => runAction('new-agent')} />
      )}
    </div>
  );
}
