import './app.css';
import type { ReactNode } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { Roster } from '../../features/roster/roster';
import { SidePanel, usePanelTabs } from '../../features/side-panel/side-panel';
import { FolderDrop } from '../../features/workspaces/folder-drop';
import { focusedAgentId } from '../../shell/on-screen';
import { Overlays } from '../../shell/overlays';
import { savedState, useHost } from '../../shell/store';
import { sidePane, useLayout } from '../../shell/tabs';
import { SpokenStatus } from '../spoken-status';
import { Footer } from './footer';
import { Halted } from './halted';
import { Panes } from './panes';
import { rememberSizes, savedSizes } from './saved-layout';
import { UnreadableBanner } from './unreadable-banner';

const widthOf = (id: string): number | undefined => document.getElementById(id)?.offsetWidth;

export function App(): ReactNode {
  const { isRosterHidden, isPanelHidden } = useLayout();
  const agentId = useLayout(focusedAgentId);
  const hasSidePane = useLayout((layout) => sidePane(layout) !== undefined);
  const panelTabs = usePanelTabs(agentId);
  const halt = useHost((host) => host.halt);
  if (halt) return <Halted halt={halt} />;
  const hasPanel = agentId !== undefined && panelTabs.length > 0 && !isPanelHidden && !hasSidePane;
  // The first render can come before the page has a size.
  const width = innerWidth || savedState<{ width: number }>('window').width || Number.POSITIVE_INFINITY;
  const { roster = Math.min(288, width / 4), panel = Math.min(360, width / 4) } = savedSizes();
  // The saved widths may come from a wider window.
  const scale = Math.min(1, (0.6 * width) / ((isRosterHidden ? 0 : roster) + (hasPanel ? panel : 0)));
  const side = { minSize: 200, groupResizeBehavior: 'preserve-pixel-size' } as const;
  return (
    <div className="app">
      <Group
        onLayoutChanged={(_, { isUserInteraction }) =>
          isUserInteraction &&
          requestAnimationFrame(() => rememberSizes({ roster: widthOf('roster'), panel: widthOf('panel') }))
        }
      >
        {!isRosterHidden && (
          <>
            <Panel id="roster" defaultSize={roster * scale} maxSize="40%" {...side}>
              <Roster />
            </Panel>
            <Separator className="separator" aria-label="Width of the roster" />
          </>
        )}
        <Panel id="panes" minSize="40%">
          <Panes />
        </Panel>
        {hasPanel && (
          <>
            <Separator className="separator" aria-label="Width of the side panel" />
            <Panel id="panel" defaultSize={panel * scale} minSize={side.minSize}>
              <SidePanel key={agentId} agentId={agentId} tabs={panelTabs} />
            </Panel>
          </>
        )}
      </Group>
      <UnreadableBanner />
      <Footer />
      <FolderDrop />
      <Overlays />
      <SpokenStatus />
    </div>
  );
}
