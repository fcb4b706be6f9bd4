// What the TUI's status reports and hooks mean for a turn, and for the agent's settings.
import { tokenSchema } from '../../../shared/contract/fields';
import type { StatusReport } from '../kit/tui/status-report';
import { settingsForPermissionMode } from './arguments';
import type { Hook } from './hooks';
import type { Context, LaunchMemory, TurnEnd } from './memory';
import { classifyFailure } from './records';

/**
 * Claude stays `working` for a server that it left running. It is `blocked` once its sign-in has failed, and while it
 * shows its menu for a usage limit. Each ends the turn.
 */
export function effectiveState({ state, kind, message = '' }: StatusReport, memory: LaunchMemory): string {
  const { isReady, stop, hasSubagents, reported, hasReportedError } = memory;
  const hasFailed = stop?.outcome === 'failed' || reported?.state === 'error' || hasReportedError;
  if (isReady && state === 'blocked' && (kind === 'auth' || (kind === undefined && hasFailed))) return 'error';
  const hasOnlyBackgroundCommands =
    /^\d+ .* still running$/.test(message) && !hasSubagents && !message.includes('agent');
  if (state !== 'working' || !hasOnlyBackgroundCommands) return state;
  return { completed: 'done', failed: 'error', interrupted: 'idle', unknown: 'idle' }[stop?.outcome ?? 'interrupted'];
}

export function stopOf(
  { hook_event_name: event, error, last_assistant_message: said }: Hook,
  at: number,
): TurnEnd | undefined {
  if (event === 'Stop') return { at, outcome: 'completed', summary: said?.slice(0, 2000) };
  if (event === 'StopFailure')
    return { at, outcome: 'failed', failure: classifyFailure(error, said ?? 'The turn failed.', at) };
  return event === 'Interrupt' ? { at, outcome: 'interrupted' } : undefined;
}

/** A value that differs from the last one seen was changed in the TUI, and applies to the next launch too. */
export function noteApplied(context: Context, { model, effort, permissionMode }: LaunchMemory['applied']): void {
  const { applied } = context.memory.launch;
  const before = { ...applied };
  Object.assign(applied, { model: model ?? before.model, effort: effort ?? before.effort });
  applied.permissionMode = permissionMode ?? before.permissionMode;
  const mode = permissionMode && settingsForPermissionMode(permissionMode);
  if (mode && (permissionMode !== before.permissionMode || mode.mode !== context.settings.mode)) {
    context.emit({ type: 'settings', settings: mode });
  }
  if (before.effort !== undefined && applied.effort !== before.effort && tokenSchema.safeParse(effort).success) {
    context.emit({ type: 'settings', settings: { effort } });
  }
  if (applied.model !== before.model || applied.effort !== before.effort) {
    context.emit({ type: 'applied', model: applied.model, effort: applied.effort });
  }
}
