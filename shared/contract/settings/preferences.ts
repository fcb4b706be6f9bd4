import type { Notice } from '../agents/schemas';
import type { Preferences } from './schemas';

export const DEFAULT_PREFERENCES: Preferences = {
  theme: 'system',
  textFont: '',
  codeFont: '',
  terminalFontSize: 13,
  screenReader: false,
  editor: '',
  programs: {},
  acpAgents: [],
  defaultProvider: '',
  defaultView: '',
  defaultMode: '',
  notifyDone: true,
  notifyFailed: true,
  notifyRequest: true,
  sound: false,
  quietFrom: '',
  quietUntil: '',
  startAtLogin: false,
  keepAwake: true,
  continueAtReset: false,
  showMirrors: true,
  sleepMinutes: 30,
  maxLive: 12,
  keys: {},
};

export function wantsNotice(preferences: Preferences, kind: Notice['kind'], now: Date): boolean {
  const { notifyDone, notifyFailed, notifyRequest, quietFrom: from, quietUntil: until } = preferences;
  const time = now.toTimeString().slice(0, 5);
  const isWithin = from <= until ? time >= from && time < until : time >= from || time < until;
  const isQuiet = from !== '' && until !== '' && isWithin;
  return !isQuiet && { done: notifyDone, failed: notifyFailed, request: notifyRequest }[kind];
}
