import { registerAccounts } from '../features/accounts/register';
import { registerAgentTab } from '../features/agent-tab/register';
import { registerAgents } from '../features/agents/register';
import { registerApplication } from '../features/application/register';
import { registerCheckpoints } from '../features/checkpoints/register';
import { registerComposer } from '../features/composer/register';
import { registerDisk } from '../features/disk/register';
import { registerHistory } from '../features/history/register';
import { registerInbox } from '../features/inbox/register';
import { registerJobs } from '../features/jobs/register';
import { registerLanding } from '../features/landing/register';
import { registerMesh } from '../features/mesh/register';
import { registerNavigation } from '../features/navigation/register';
import { registerNewAgent } from '../features/new-agent/register';
import { registerOverview } from '../features/overview/register';
import { registerPalette } from '../features/palette/register';
import { registerRaces } from '../features/races/register';
import { registerRadar } from '../features/radar/register';
import { registerReview } from '../features/review/register';
import { registerSandbox } from '../features/sandbox/register';
import { registerSchedules } from '../features/schedules/register';
import { registerSettings } from '../features/settings/register';
import { registerSidePanel } from '../features/side-panel/register';
import { registerTeams } from '../features/teams/register';
import { registerTerminal } from '../features/terminal/register';
import { registerVerdicts } from '../features/verdicts/register';
import { registerWorkspaces } from '../features/workspaces/register';
import { registerWorktrees } from '../features/worktrees/register';
import { ConfirmDialog } from '../shell/confirm-dialog';
import { addDialog } from '../shell/dialogs';

const FEATURES = [
  registerAccounts,
  registerAgents,
  registerAgentTab,
  registerApplication,
  registerCheckpoints,
  registerComposer,
  registerDisk,
  registerHistory,
  registerInbox,
  registerJobs,
  registerLanding,
  registerMesh,
  registerNavigation,
  registerNewAgent,
  registerOverview,
  registerPalette,
  registerRaces,
  registerRadar,
  registerReview,
  registerSandbox,
  registerSchedules,
  registerSettings,
  registerSidePanel,
  registerTeams,
  registerTerminal,
  registerVerdicts,
  registerWorkspaces,
  registerWorktrees,
];

/** The window and the console register the same features. Each command's access decides what the console offers. */
export function registerFeatures(): void {
  addDialog('confirm', ConfirmDialog);
  for (const register of FEATURES) register();
}
