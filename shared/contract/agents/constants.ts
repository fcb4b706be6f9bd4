export const STATUSES = ['starting', 'working', 'blocked', 'idle', 'asleep', 'exited', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

export function isRunning(status: Status): boolean {
  return status !== 'asleep' && status !== 'exited';
}

export const MODES = ['ask', 'edits', 'auto', 'plan', 'sandbox', 'full'] as const;
export type Mode = (typeof MODES)[number];

const MODES_NARROWEST_FIRST: Mode[] = ['plan', 'ask', 'edits', 'auto', 'sandbox', 'full'];

/** Whether `mode` allows something that `than` does not. Every other mode can read what the sandbox hides. */
export const isWider = (mode: Mode, than: Mode): boolean =>
  than === 'sandbox' ? mode !== than : MODES_NARROWEST_FIRST.indexOf(mode) > MODES_NARROWEST_FIRST.indexOf(than);

export const neverAsks = (mode: Mode | undefined): boolean => mode === 'sandbox' || mode === 'full';

export const MODE_LABELS: Record<Mode, string> = {
  ask: 'Asks first',
  edits: 'Accepts edits',
  auto: 'Auto',
  plan: 'Plans only',
  sandbox: 'Sandbox',
  full: 'Full access',
};

export const VIEWS = ['terminal', 'chat'] as const;
export type View = (typeof VIEWS)[number];
export const VIEW_LABELS: Record<View, string> = { terminal: 'Terminal', chat: 'Chat' };
