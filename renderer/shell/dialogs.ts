import { create } from 'zustand';
import type { Finding } from '../../shared/contract/radar/schemas';

export type DialogState =
  /** With a `session`, the agent goes on in that outside one. */
  | { kind: 'new-agent'; workspaceId?: string; session?: string; provider?: string }
  | { kind: 'trust' | 'setup' | 'archives' | 'new-race' | 'new-team' | 'policy'; workspaceId: string }
  | { kind: 'rename' | 'remove' | 'mode' | 'full-access' | 'stop' | 'rules' | 'hand-over' | 'bring'; agentId: string }
  | { kind: 'land' | 'pull-request' | 'update'; agentId: string }
  | { kind: 'undo'; agentId: string; direction: 'undo' | 'redo'; checkpoint: number }
  | { kind: 'new-remote'; host: string }
  | { kind: 'standings'; race: string }
  | { kind: 'compare'; finding: Finding }
  | { kind: 'confirm'; title: string; text: string; button: string; run(): Promise<unknown> }
  | { kind: 'palette' | 'quit' | 'settings' | 'resources' | 'history' | 'providers' | 'usage' | 'schedules' | 'mesh' };

/** Only the first is shown. The others wait their turn, so that a half-filled form is never replaced. */
export const useDialogs = create<{ queue: DialogState[] }>(() => ({ queue: [] }));

export function openDialog(dialog: DialogState): void {
  const isSame = (other: DialogState): boolean => JSON.stringify(other) === JSON.stringify(dialog);
  useDialogs.setState(({ queue }) => ({ queue: queue.some(isSame) ? queue : [...queue, dialog] }));
}

/** After slow work `kind` is given, since the user may have closed that dialog and opened another. */
export function closeDialog(kind?: DialogState['kind']): void {
  useDialogs.setState(({ queue }) => ({ queue: kind && queue[0]?.kind !== kind ? queue : queue.slice(1) }));
}
