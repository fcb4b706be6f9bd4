export const VERDICT_STATES = [
  'checking',
  'ready',
  'suspect',
  'failing',
  'unchecked',
  'asks',
  'incomplete',
  'unchanged',
  'landed',
] as const;
export type VerdictState = (typeof VERDICT_STATES)[number];

export const MAX_REPAIRS = 3;

/** The one kind of flag that is not the agent's doing, and so makes no work suspect. */
export const FLAKY = 'flaky';
