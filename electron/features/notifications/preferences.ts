import type { Notice } from '../../../shared/contract/agents/schemas';
import type { Preferences } from '../../../shared/contract/settings/schemas';

export function wantsNotice(preferences: Preferences, kind: Notice['kind'], now: Date): boolean {
  const { notifyDone, notifyFailed, notifyRequest, quietFrom: from, quietUntil: until } = preferences;
  const time = now.toTimeString().slice(0, 5);
  const isWithin = from <= until ? time >= from && time < until : time >= from || time < until;
  const isQuiet = from !== '' && until !== '' && isWithin;
  return !isQuiet && { done: notifyDone, failed: notifyFailed, request: notifyRequest }[kind];
}
