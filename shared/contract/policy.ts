import { DEFAULT_POLICY, LEVELS, type Level, type Policy } from './team';

const KINDS = Object.keys(DEFAULT_POLICY) as (keyof Policy)[];

/** A policy as it was stored. Whatever cannot be read in it, or is unknown, is closed. */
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
