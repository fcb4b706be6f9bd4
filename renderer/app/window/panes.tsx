import '../tabs.css';
import { Fragment, lazy, type ReactNode, Suspense } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { AgentBanners, AgentBar } from '../../features/agent-tab/agent-bar';
import { ChatPane } from '../../features/chat/chat-pane';
import { useShownJob } from '../../features/jobs/shown-job';
import { useReview } from '../../features/review/store';
import { TerminalPane } from '../../features/terminal/terminal-pane';
import { Welcome } from '../../features/welcome/welcome';
import { moveTab, type Pane, splitTab } from '../../shell/layout';
import { useAgent } from '../../shell/store';
import { takeTabs } from '../../shell/tab-drag';
import { changeLayout, rememberSizes, savedSizes, useLayout } from '../../shell/tabs';
import { TabStrip } from './tab-strip';

const ReviewPane = lazy(async () => ({ default: (await import('../../features/review/review-tab')).ReviewPane }));
const JobPane = lazy(async () => ({ default: (await import('../../features/jobs/jobs-tab')).JobPane }));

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
