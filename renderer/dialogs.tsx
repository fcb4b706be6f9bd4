import { lazy, type ReactNode, Suspense } from 'react';
import { Palette } from './actions/palette';
import { QuitDialog } from './actions/quit-dialog';
import { FullAccessDialog, ModeDialog, RemoveDialog, RenameDialog, StopDialog } from './agents/agent-dialogs';
import { NewAgentDialog } from './agents/new-agent-dialog';
import { type DialogState, useDialogs } from './state/dialogs';
import { ConfirmDialog } from './ui/confirm-dialog';
import { ArchivesDialog } from './work/archives-dialog';
import { CommitDialog } from './work/land-dialog';
import { RaceDialog } from './work/race-dialog';
import { SetupDialog } from './work/setup';
import { TrustDialog } from './workspaces/trust-dialog';

const SettingsDialog = lazy(async () => ({ default: (await import('./settings/settings-dialog')).SettingsDialog }));
const UndoDialog = lazy(async () => ({ default: (await import('./work/undo-dialog')).UndoDialog }));
const CompareDialog = lazy(async () => ({ default: (await import('./review/compare')).CompareDialog }));
const StandingsDialog = lazy(async () => ({ default: (await import('./review/compare')).StandingsDialog }));
const NewTeamDialog = lazy(async () => ({ default: (await import('./team/new-team-dialog')).NewTeamDialog }));
const PolicyDialog = lazy(async () => ({ default: (await import('./team/rules-dialog')).PolicyDialog }));
const RulesDialog = lazy(async () => ({ default: (await import('./team/rules-dialog')).RulesDialog }));
const ResourcesDialog = lazy(async () => ({ default: (await import('./agents/resources-dialog')).ResourcesDialog }));
const HistoryDialog = lazy(async () => ({ default: (await import('./history/history-dialog')).HistoryDialog }));
const ProvidersDialog = lazy(async () => ({ default: (await import('./accounts/providers-dialog')).ProvidersDialog }));
const UsageDialog = lazy(async () => ({ default: (await import('./accounts/usage-dialog')).UsageDialog }));
const HandOverDialog = lazy(async () => ({ default: (await import('./accounts/hand-over-dialog')).HandOverDialog }));
const SchedulesDialog = lazy(async () => ({ default: (await import('./schedules/schedules-dialog')).SchedulesDialog }));
const MeshDialog = lazy(async () => ({ default: (await import('./mesh/mesh-dialog')).MeshDialog }));
const NewRemoteDialog = lazy(async () => ({ default: (await import('./mesh/remote-dialogs')).NewRemoteDialog }));
const BringDialog = lazy(async () => ({ default: (await import('./mesh/remote-dialogs')).BringDialog }));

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
