import type { Notice } from '../../../shared/contract/agents/schemas';
import type { Preferences } from '../../../shared/contract/settings/schemas';

/** Which of the user's three switches a notice falls under. */
export function urgencyOf({ kind, verdict }: Notice): Notice['kind'] {
  if (verdict?.state === 'asks') return 'request';
  return verdict?.state === 'failing' || verdict?.state === 'incomplete' ? 'failed' : kind;
}

export function wantsNotice(preferences: Preferences, kind: Notice['kind'], now: Date): boolean {
  const { notifyDone, notifyFailed, notifyRequest, quietFrom: from, quietUntil: until } = preferences;
  const time = now.toTimeString().slice(0, 5);
  const isWithin = from <= until ? time >= from && time < until : time >= from || time < until;
  const isQuiet = from !== '' && until !== '' && isWithin;
  return !isQuiet && { done: notifyDone, failed: notifyFailed, request: notifyRequest }[kind];
}
