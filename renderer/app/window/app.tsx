import './app.css';
import { lazy, type ReactNode, Suspense } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { Roster } from '../../features/roster/roster';
import { SidePanel, usePanelTabs } from '../../features/side-panel/side-panel';
import { FolderDrop } from '../../features/workspaces/folder-drop';
import { Dialogs } from '../../shell/overlays';
import { savedState, useAgent, useHost } from '../../shell/store';
import { rememberSizes, savedSizes, shownAgentId, useLayout } from '../../shell/tabs';
import { Toasts } from '../../shell/toast-list';
import { OpenMenu } from '../../ui/menu';
import { SpokenStatus } from '../spoken-status';
import { Footer } from './footer';
import { Halted } from './halted';
import { Panes } from './panes';

const TeamPanel = lazy(async () => ({ default: (await import('../../features/teams/team-tab')).TeamPanel }));

const Overview = lazy(async () => ({ default: (await import('../../features/overview/overview-tab')).Overview }));

const widthOf = (id: string): number | undefined => document.getElementById(id)?.offsetWidth;

export function App(): ReactNode {
  const { isRosterHidden, isPanelHidden, isTeamShown, isOverviewShown } = useLayout();
  const agent = useAgent(useLayout(shownAgentId));
  const panelTabs = usePanelTabs(agent);
  const halt = useHost((host) => host.halt);
  if (halt) return <Halted halt={halt} />;
  const hasPanel = isTeamShown || (panelTabs.length > 0 && !isPanelHidden);
  // The first render can come before the page has a size.
  const width = innerWidth || savedState<{ width: number }>('window').width || Number.POSITIVE_INFINITY;
  const { roster = Math.min(288, width / 4), panel = Math.min(360, width / 4) } = savedSizes();
  // They may have been set in a wider window.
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
          <Suspense>{isOverviewShown ? <Overview /> : <Panes />}</Suspense>
        </Panel>
        {hasPanel && (
          <>
            <Separator className="separator" aria-label="Width of the side panel" />
            <Panel id="panel" defaultSize={panel * scale} minSize={side.minSize}>
              <Suspense>
                {isTeamShown ? <TeamPanel /> : agent && <SidePanel key={agent.id} agent={agent} tabs={panelTabs} />}
              </Suspense>
            </Panel>
          </>
        )}
      </Group>
      <Footer />
      <FolderDrop />
      <Dialogs />
      <OpenMenu />
      <Toasts />
      <SpokenStatus />
    </div>
  );
}
