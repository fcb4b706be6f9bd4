import './tabs.css';
import { Fragment, lazy, type ReactNode, Suspense } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { ChatPane } from '../chat/chat-pane';
import { useReview } from '../review/store';
import { useAgent } from '../state/host';
import { TerminalPane } from '../terminal/terminal-pane';
import { useShownJob } from '../work/shown-job';
import { AgentBanners, AgentBar } from './agent-bar';
import { takeTabs } from './drag';
import { moveTab, type Pane, splitTab } from './layout';
import { changeLayout, rememberSizes, savedSizes, useLayout } from './store';
import { TabStrip } from './tab-strip';
import { Welcome } from './welcome';

const ReviewPane = lazy(async () => ({ default: (await import('../review/review-pane')).ReviewPane }));
const JobPane = lazy(async () => ({ default: (await import('../work/job-pane')).JobPane }));

function PaneView({ pane, isFocused }: { pane: Pane; isFocused: boolean }): ReactNode {
  const agent = useAgent(pane.active);
  const { isOpen: isReviewing } = useReview(pane.active);
  const jobId = useShownJob(pane.active);
  const takeFocus = (): void => void (isFocused || useLayout.setState({ focusedPane: pane.id }));
  const dropped = (agentId: string, half: string): void =>
    changeLayout((layout) =>
      half === 'right' ? splitTab(layout, agentId, pane.id) : moveTab(layout, agentId, pane.id),
    );
  if (!agent) return null;
  const Body = jobId ? JobPane : isReviewing ? ReviewPane : agent.view === 'chat' ? ChatPane : TerminalPane;
  return (
    <section className="pane" aria-label={`Pane of ${agent.name}`} data-focused={isFocused} onFocusCapture={takeFocus}>
      <TabStrip pane={pane} />
      <AgentBar agent={agent} />
      <AgentBanners agent={agent} />
      <div className="pane-body" {...takeTabs(dropped)}>
        <Suspense>
          <Body key={Body === TerminalPane ? 'terminal' : agent.id} agent={agent} isFocused={isFocused} />
        </Suspense>
      </div>
    </section>
  );
}

export function Panes(): ReactNode {
  const { panes, focusedPane } = useLayout();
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
          <Panel id={ids[index]} minSize={120}>
            <PaneView pane={pane} isFocused={pane.id === focusedPane} />
          </Panel>
        </Fragment>
      ))}
    </Group>
  );
}
