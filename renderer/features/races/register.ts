import { Flag } from 'lucide-react';
import { addAction, addAgentAction, addWorkspaceAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { addTabKind } from '../../shell/tab-kinds';
import { showTab } from '../../shell/tabs';
import { lazyView } from '../../ui/lazy-view';
import { inWorkspace } from '../agents/operations';
import { RaceDialog } from './race-dialog';
import { entrantsOf, standingsTab } from './races';

declare module '../../shell/dialogs' {
  interface Dialogs {
    'new-race': { workspaceId: string };
  }
}

const newRace = (workspaceId: string | undefined): unknown =>
  inWorkspace(workspaceId, ({ id }) => openDialog({ kind: 'new-race', workspaceId: id }));

export function registerRaces(): void {
  addTabKind({
    kind: 'standings',
    title: (race) => `Race: ${race}`,
    icon: Flag,
    exists: (race, host) => entrantsOf(race, host).length > 0,
    View: lazyView(async () => (await import('./standings-tab')).StandingsTab),
    closesOnEscape: true,
  });
  addDialog('new-race', RaceDialog);
  addAction({ id: 'new-race', command: 'race.start', run: ({ agent }) => newRace(agent?.workspaceId) });
  addAgentAction({
    id: 'standings',
    command: 'race.standings',
    menuOrder: 40,
    when: ({ race }) => race !== undefined,
    run: ({ race = '' }) => showTab(standingsTab(race)),
  });
  addWorkspaceAction({
    label: 'New race',
    command: 'race.start',
    menuOrder: 20,
    when: ({ trusted, branch }) => trusted && branch,
    run: ({ id }) => newRace(id),
  });
}
