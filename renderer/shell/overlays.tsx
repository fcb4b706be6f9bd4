import { lazy, type ReactNode, Suspense } from 'react';
import { FullAccessDialog, ModeDialog, RemoveDialog, RenameDialog, StopDialog } from '../features/agents/agent-dialogs';
import { QuitDialog } from '../features/application/quit-dialog';
import { CommitDialog } from '../features/landing/land-dialog';
import { NewAgentDialog } from '../features/new-agent/new-agent-dialog';
import { Palette } from '../features/palette/palette';
import { RaceDialog } from '../features/races/race-dialog';
import { SetupDialog } from '../features/workspaces/setup';
import { TrustDialog } from '../features/workspaces/trust-dialog';
import { ArchivesDialog } from '../features/worktrees/archives-dialog';
import { ConfirmDialog } from './confirm-dialog';
import { type DialogState, useDialogs } from './dialogs';

const SettingsDialog = lazy(async () => ({
  default: (await import('../features/settings/settings-dialog')).SettingsDialog,
}));
const UndoDialog = lazy(async () => ({ default: (await import('../features/checkpoints/undo-dialog')).UndoDialog }));
const CompareDialog = lazy(async () => ({ default: (await import('../features/review/columns')).CompareDialog }));
const StandingsDialog = lazy(async () => ({ default: (await import('../features/review/columns')).StandingsDialog }));
const NewTeamDialog = lazy(async () => ({
  default: (await import('../features/teams/new-team-dialog')).NewTeamDialog,
}));
const PolicyDialog = lazy(async () => ({ default: (await import('../features/teams/rules-dialog')).PolicyDialog }));
const RulesDialog = lazy(async () => ({ default: (await import('../features/teams/rules-dialog')).RulesDialog }));
const ResourcesDialog = lazy(async () => ({
  default: (await import('../features/agents/resources-dialog')).ResourcesDialog,
}));
const HistoryDialog = lazy(async () => ({ default: (await import('../features/history/history-tab')).HistoryDialog }));
const ProvidersDialog = lazy(async () => ({
  default: (await import('../features/accounts/providers-dialog')).ProvidersDialog,
}));
const UsageDialog = lazy(async () => ({ default: (await import('../features/accounts/usage-dialog')).UsageDialog }));
const HandOverDialog = lazy(async () => ({
  default: (await import('../features/accounts/hand-over-dialog')).HandOverDialog,
}));
const SchedulesDialog = lazy(async () => ({
  default: (await import('../features/schedules/schedules-dialog')).SchedulesDialog,
}));
const MeshDialog = lazy(async () => ({ default: (await import('../features/mesh/mesh-dialog')).MeshDialog }));
const NewRemoteDialog = lazy(async () => ({
  default: (await import('../features/mesh/remote-dialogs')).NewRemoteDialog,
}));
const BringDialog = lazy(async () => ({ default: (await import('../features/mesh/remote-dialogs')).BringDialog }));

function DialogFor({ dialog }: { dialog: DialogState }): ReactNode {
  switch (dialog.kind) {
    case 'new-agent':
      return <NewAgentDialog {...dialog} />;
    case 'trust':
      return <TrustDialog workspaceId={dialog.workspaceId} />;
    case 'rename':
      return <RenameDialog agentId={dialog.agentId} />;
    case 'remove':
      return <RemoveDialog agentId={dialog.agentId} />;
    case 'stop':
      return <StopDialog agentId={dialog.agentId} />;
    case 'new-team':
      return <NewTeamDialog workspaceId={dialog.workspaceId} />;
    case 'policy':
      return <PolicyDialog workspaceId={dialog.workspaceId} />;
    case 'rules':
      return <RulesDialog agentId={dialog.agentId} />;
    case 'mode':
      return <ModeDialog agentId={dialog.agentId} />;
    case 'full-access':
      return <FullAccessDialog agentId={dialog.agentId} />;
    case 'settings':
      return <SettingsDialog />;
    case 'confirm':
      return <ConfirmDialog {...dialog} />;
    case 'setup':
      return <SetupDialog workspaceId={dialog.workspaceId} />;
    case 'archives':
      return <ArchivesDialog workspaceId={dialog.workspaceId} />;
    case 'new-race':
      return <RaceDialog workspaceId={dialog.workspaceId} />;
    case 'land':
    case 'pull-request':
    case 'update':
      return <CommitDialog {...dialog} />;
    case 'undo':
      return <UndoDialog {...dialog} />;
    case 'standings':
      return <StandingsDialog race={dialog.race} />;
    case 'compare':
      return <CompareDialog finding={dialog.finding} />;
    case 'resources':
      return <ResourcesDialog />;
    case 'history':
      return <HistoryDialog />;
    case 'providers':
      return <ProvidersDialog />;
    case 'usage':
      return <UsageDialog />;
    case 'hand-over':
      return <HandOverDialog agentId={dialog.agentId} />;
    case 'schedules':
      return <SchedulesDialog />;
    case 'mesh':
      return <MeshDialog />;
    case 'new-remote':
      return <NewRemoteDialog host={dialog.host} />;
    case 'bring':
      return <BringDialog agentId={dialog.agentId} />;
    case 'palette':
      return <Palette />;
    case 'quit':
      return <QuitDialog />;
  }
}

export function Dialogs(): ReactNode {
  const dialog = useDialogs(({ queue }) => queue[0]);
  return (
    dialog && (
      <Suspense>
        <DialogFor key={JSON.stringify(dialog)} dialog={dialog} />
      </Suspense>
    )
  );
}
