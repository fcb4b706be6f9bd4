import { Users } from 'lucide-react';
import { addAction, addAgentAction, addWorkspaceAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { addDialog, openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { addTabKind } from '../../shell/tab-kinds';
import { toggleTab } from '../../shell/tabs';
import { lazyView } from '../../ui/lazy-view';
import { inWorkspace } from '../agents/operations';
import { TEAM_TAB } from './tab';

declare module '../../shell/dialogs' {
  interface Dialogs {
    'new-team': { workspaceId: string };
    policy: { workspaceId: string };
    rules: { agentId: string };
  }
}

const newTeam = (workspaceId: string | undefined): unknown =>
  inWorkspace(workspaceId, ({ id }) => openDialog({ kind: 'new-team', workspaceId: id }));

export function registerTeams(): void {
  addTabKind({
    kind: TEAM_TAB.kind,
    title: () => 'Team',
    icon: Users,
    View: lazyView(async () => (await import('./team-tab')).TeamTab),
    isSideTab: true,
  });
  addDialog(
    'new-team',
    lazyView(async () => (await import('./new-team-dialog')).NewTeamDialog),
  );
  addDialog(
    'policy',
    lazyView(async () => (await import('./rules-dialog')).PolicyDialog),
  );
  addDialog(
    'rules',
    lazyView(async () => (await import('./rules-dialog')).RulesDialog),
  );
  addAction({ id: 'team', run: () => toggleTab(TEAM_TAB) });
  addAction({ id: 'new-team', command: 'team.start', run: ({ agent }) => newTeam(agent?.workspaceId) });
  for (const isPaused of [true, false])
    addAction({
      id: isPaused ? 'pause-all' : 'resume-all',
      command: 'team.pause',
      when: () => useHost.getState().isPaused !== isPaused,
      run: () => call('team.pause', { isPaused }),
    });
  addAgentAction({
    id: 'rules',
    command: 'agent.arrange',
    menuOrder: 210,
    when: ({ team }) => team,
    run: ({ id }) => openDialog({ kind: 'rules', agentId: id }),
  });
  addAgentAction({
    id: 'detach',
    command: 'agent.detach',
    menuOrder: 220,
    when: ({ team, parent }) => team?.isDetached === false && parent !== undefined,
    run: ({ id }) => call('agent.detach', { agent: id }),
  });
  addWorkspaceAction({ label: 'New team', command: 'team.start', menuOrder: 40, run: ({ id }) => newTeam(id) });
  addWorkspaceAction({
    label: 'Team policy',
    command: 'workspace.policy',
    menuOrder: 50,
    run: ({ id }) => openDialog({ kind: 'policy', workspaceId: id }),
  });
}
