import './app.css';
import { lazy, type ReactNode, Suspense } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { SidePanel, usePanelTabs } from './chat/side-panel';
import { Dialogs } from './dialogs';
import { Halted } from './halted';
import { Footer } from './roster/footer';
import { Roster } from './roster/roster';
import { SpokenStatus } from './roster/spoken-status';
import { savedState, useAgent, useHost } from './state/host';
import { Panes } from './tabs/panes';
import { rememberSizes, savedSizes, shownAgentId, useLayout } from './tabs/store';
import { OpenMenu } from './ui/menu';
import { Toasts } from './ui/toasts';
import { FolderDrop } from './workspaces/folder-drop';

const TeamPanel = lazy(async () => ({ default: (await import('./team/team-panel')).TeamPanel }));

const Overview = lazy(async () => ({ default: (await import('./overview/overview')).Overview }));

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
