import '../tabs.css';
import type { RefObject } from 'react';
import { Fragment, type ReactNode, Suspense, useRef } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { AgentBanners } from '../../features/agent-tab/banners';
import { Welcome } from '../../features/welcome/welcome';
import type { Tab } from '../../shell/layout';
import { agentTab, moveTab, openTab, type Pane, splitTab, tabKey } from '../../shell/layout';
import { useAgent } from '../../shell/store';
import { tabDropTarget } from '../../shell/tab-drag';
import { agentIdOf, kindOf, useTabTitle } from '../../shell/tab-kinds';
import { changeLayout, dismissTab, sidePane, useIsTabVisible, useLayout } from '../../shell/tabs';
import { useFocusOnRequest } from '../../shell/use-focus-on-request';
import { rememberSizes, savedSizes } from './saved-layout';
import { TabStrip } from './tab-strip';

/** The share of the width that a side tab's pane starts with. */
const SIDE_PANE_SIZE = '35%';

/** Moves the focus into a pane when the user asks for it. It mounts with the tab's view, so it waits for lazy code. */
function FocusOnRequest({ body, isFocused }: { body: RefObject<HTMLElement | null>; isFocused: boolean }): ReactNode {
  useFocusOnRequest(isFocused, () => {
    if (!body.current?.contains(document.activeElement))
      (body.current?.querySelector<HTMLElement>('[data-focus]') ?? body.current)?.focus();
  });
  return null;
}

/** Another tab about an agent shows that agent's banners, unless the agent's own tab is showing them. */
function RelatedBanners({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const isShownElsewhere = useIsTabVisible(agentTab(agentId));
  return agent && !isShownElsewhere && <AgentBanners agent={agent} />;
}

function PaneView({ pane, isFocused }: { pane: Pane; isFocused: boolean }): ReactNode {
  const body = useRef<HTMLDivElement>(null);
  const tab = pane.active;
  const title = useTabTitle(tab);
  const kind = kindOf(tab);
  if (!kind) return null;
  const agentId = agentIdOf(tab);
  const onFocus = (): void => void (isFocused || useLayout.setState((layout) => openTab(layout, tab)));
  const onDrop = (dragged: Tab, half: string): void =>
    changeLayout((layout) => (half === 'right' ? splitTab : moveTab)(layout, dragged, pane.id));
  return (
    <section
      className="pane"
      aria-label={`Pane of ${title}`}
      data-focused={isFocused}
      onFocusCapture={onFocus}
      onKeyDown={({ key, nativeEvent }) =>
        key === 'Escape' && !nativeEvent.isComposing && kind.closesOnEscape && dismissTab(tab)
      }
    >
      <TabStrip pane={pane} />
      {agentId && <RelatedBanners agentId={agentId} />}
      <div ref={body} className="pane-body" tabIndex={-1} {...tabDropTarget(onDrop)}>
        <Suspense key={kind.sharesView ? tab.kind : tabKey(tab)}>
          <kind.View id={tab.id} isFocused={isFocused} />
          <FocusOnRequest body={body} isFocused={isFocused} />
        </Suspense>
      </div>
    </section>
  );
}

export function Panes(): ReactNode {
  const layout = useLayout();
  const { panes, focusedPane } = layout;
  if (panes.length === 0) return <Welcome />;
  const ids = panes.map(({ id }) => `pane-${id}`);
  const saved = savedSizes().panes ?? {};
  return (
    <Group
      role="main"
      defaultLayout={Object.keys(saved).join() === ids.join() ? saved : undefined}
      onLayoutChanged={(sizes, { isUserInteraction }) => isUserInteraction && rememberSizes({ panes: sizes })}
    >
      {panes.map((pane, index) => (
        <Fragment key={pane.id}>
          {index > 0 && <Separator className="separator" aria-label="Width of the pane" />}
          <Panel
            id={ids[index]}
            minSize={120}
            defaultSize={index > 0 && pane === sidePane(layout) ? SIDE_PANE_SIZE : undefined}
          >
            <PaneView pane={pane} isFocused={pane.id === focusedPane} />
          </Panel>
        </Fragment>
      ))}
    </Group>
  );
}
