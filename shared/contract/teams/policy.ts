import { LEVELS, type Level } from './constants';
import type { Policy } from './schemas';

export const DEFAULT_POLICY: Policy = { messaging: 'approval-required', starting: 'approval-required' };

const KINDS = Object.keys(DEFAULT_POLICY) as (keyof Policy)[];

/** Reads a stored policy. Anything unreadable or unknown in it counts as closed. */
export function readPolicy(stored: unknown): Partial<Policy> {
  if (stored === undefined) return {};
  const isReadable =
    typeof stored === 'object' &&
    stored !== null &&
    !Array.isArray(stored) &&
    Object.keys(stored).every((key) => Object.hasOwn(DEFAULT_POLICY, key));
  const levels = KINDS.map((kind) => [kind, isReadable ? (stored as Policy)[kind] : 'closed'] as const);
  return Object.fromEntries(
    levels.flatMap(([kind, level]) => (level === undefined ? [] : [[kind, LEVELS.includes(level) ? level : 'closed']])),
  );
}

const narrower = (a: Level, b: Level): Level => (LEVELS.indexOf(a) < LEVELS.indexOf(b) ? a : b);

export const narrowerPolicy = (a: Policy, b: Policy): Policy => ({
  messaging: narrower(a.messaging, b.messaging),
  starting: narrower(a.starting, b.starting),
});
