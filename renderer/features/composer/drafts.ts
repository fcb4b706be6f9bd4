import type { DragEvent } from 'react';
import { create } from 'zustand';
import type { Draft } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { MAX_ATTACHMENTS, MAX_IMAGE_BYTES } from '../../../shared/contract/limits';
import { bridge, call } from '../../shell/bridge';
import { findAgent, useHost } from '../../shell/store';
import { SAVE_MS } from '../../shell/use-unsent';
import { attempt, showToast } from '../../ui/toasts';
import { claimDroppedFiles } from '../files/dropped-files';
import { showEnd } from '../transcript/use-follow';

const BLANK: Draft = { text: '', attachments: [] };

/** This page's drafts, by agent. What another client types later shows only after a reload. */
export const useDrafts = create<Record<string, Draft | undefined>>(() => ({}));

const saveTimers = new Map<string, number>();
/** Messages being sent, by agent. They stay in the stored draft until the host has accepted them. */
const sending = new Map<string, Draft[]>();

const joined = (...drafts: Draft[]): Draft => ({
  text: drafts.flatMap(({ text }) => text || []).join('\n'),
  attachments: [...new Set(drafts.flatMap(({ attachments }) => attachments))].slice(0, MAX_ATTACHMENTS),
});

/**
 * By agent, the versions of this page's draft that the host may have, oldest first. A save replaces only these, so
 * that it keeps what another client has typed.
 */
const storedVersions = new Map<string, Draft[]>();
/** The list grows only while saves are unconfirmed. */
const MAX_VERSIONS = 10;

const versionsOf = (agent: string): Draft[] => storedVersions.get(agent) ?? [BLANK];

function addVersions(agent: string, added: Draft[]): void {
  const all = [...versionsOf(agent), ...added];
  // The oldest is confirmed, and the next may have been stored just before the connection was lost.
  storedVersions.set(agent, all.toSpliced(2, Math.max(0, all.length - MAX_VERSIONS)));
}

/** A save stays in session storage until the host has confirmed it, since the page may reload before that. */
type PendingSave = Draft & { replaces?: Draft[] };

const pendingKey = (agent: string): string => `pending-draft:${agent}`;

/** Resolves to whether the host has stored it. */
async function save(agent: string): Promise<boolean> {
  clearTimeout(saveTimers.get(agent));
  saveTimers.delete(agent);
  const draft = joined(...(sending.get(agent) ?? []), useDrafts.getState()[agent] ?? BLANK);
  if (!findAgent(agent)) return false;
  const replaces = versionsOf(agent);
  const key = pendingKey(agent);
  const copy = JSON.stringify({ ...draft, replaces } satisfies PendingSave);
  const saving = attempt(call('composer.save', { agent, draft, replaces }));
  addVersions(agent, [draft]);
  sessionStorage.setItem(key, copy);
  if ((await saving) === undefined) return false;
  storedVersions.set(agent, versionsOf(agent).slice(Math.max(0, versionsOf(agent).indexOf(draft))));
  // A newer draft may have taken the copy's place meanwhile.
  if (sessionStorage.getItem(key) === copy) sessionStorage.removeItem(key);
  return true;
}

addEventListener('pagehide', () => [...saveTimers.keys()].map(save));

export function changeDraft(agent: string, change: (draft: Draft) => Partial<Draft>): void {
  const draft = useDrafts.getState()[agent] ?? BLANK;
  useDrafts.setState({ [agent]: { ...draft, ...change(draft) } });
  if (!saveTimers.has(agent)) saveTimers.set(agent, setTimeout(save, SAVE_MS, agent));
}

/** The agents whose stored draft has been asked for. */
const requested = new Set<string>();

async function loadStored(agent: string): Promise<void> {
  const stored = await attempt(call('composer.read', { agent }));
  if (!stored) return;
  useDrafts.setState((drafts) => ({ [agent]: joined(stored.draft, drafts[agent] ?? BLANK) }));
  storedVersions.set(
    agent,
    versionsOf(agent).map((typed) => joined(stored.draft, typed)),
  );
}

/** Repeats a save that a reload cut short. Then shows what others have added, unless the user has typed meanwhile. */
async function resumeSave(agent: string, { replaces = [], ...draft }: PendingSave): Promise<void> {
  storedVersions.set(agent, [...replaces, draft]);
  useDrafts.setState({ [agent]: draft });
  const stored = (await save(agent)) && (await attempt(call('composer.read', { agent })));
  if (!stored || useDrafts.getState()[agent] !== draft) return;
  storedVersions.set(agent, [stored.draft]);
  useDrafts.setState({ [agent]: stored.draft });
}

/** Loads the stored draft, once. Anything typed meanwhile is appended to it. */
export function loadDraft(agent: string): void {
  if (requested.has(agent)) return;
  requested.add(agent);
  const pending: PendingSave | null = JSON.parse(sessionStorage.getItem(pendingKey(agent)) ?? 'null');
  void (pending ? resumeSave(agent, pending) : loadStored(agent));
}

/** Saves the drafts that were still pending before a reload, without waiting for their composers to open. */
export function restoreDrafts(): void {
  for (const id of useHost.getState().agents.keys()) if (sessionStorage.getItem(pendingKey(id))) loadDraft(id);
}

/** Appends text that the host has already added to the stored draft. A draft that is not loaded yet needs no change. */
export function carryIntoDraft(agent: string, text: string): void {
  if (!useDrafts.getState()[agent]) return;
  const append = (draft: Draft): Draft => joined(draft, { ...BLANK, text });
  addVersions(agent, versionsOf(agent).map(append));
  changeDraft(agent, append);
}

/** Appends text that the host does not have yet. The composer need not be open. */
export async function addToDraft(agent: string, text: string): Promise<void> {
  const added = { ...BLANK, text };
  if (useDrafts.getState()[agent]) changeDraft(agent, (draft) => joined(draft, added));
  else await call('composer.save', { agent, draft: added, replaces: [] });
}

/** Clears the draft at once, so that the user can keep typing, and restores it if sending fails. */
export async function sendDraft(agent: string, how: CommandInput<'agent.send'>['how']): Promise<void> {
  const draft = useDrafts.getState()[agent] ?? BLANK;
  sending.set(agent, [...(sending.get(agent) ?? []), draft]);
  changeDraft(agent, () => BLANK);
  showEnd(agent);
  try {
    const { reason } = await call('agent.send', { agent, ...draft, how });
    // A message to an offline host appears in no transcript or queue, so say where it is.
    if (reason && findAgent(agent)?.stale) showToast(`${reason}.`);
  } catch (error) {
    changeDraft(agent, (typedSince) => joined(draft, typedSince));
    throw error;
  } finally {
    sending.set(agent, sending.get(agent)?.filter((other) => other !== draft) ?? []);
    void save(agent);
  }
}

function attach(agent: string, paths: string[]): void {
  changeDraft(agent, (draft) => {
    const attachments = [...new Set([...draft.attachments, ...paths])];
    if (attachments.length <= MAX_ATTACHMENTS) return { attachments };
    showToast(`A message takes at most ${MAX_ATTACHMENTS} files.`, true);
    return {};
  });
}

/** A pasted image has no path until the host has saved it. */
export async function attachFiles(agent: string, files: File[]): Promise<void> {
  const keep = async (file: File): Promise<string> => {
    if (file.size > MAX_IMAGE_BYTES) throw new MusterError('invalid', 'A pasted image must be at most 5 MB.');
    const base64 = new Uint8Array(await file.arrayBuffer()).toBase64();
    return (await call('composer.keepImage', { agent, mediaType: file.type, base64 })).path;
  };
  attach(agent, await Promise.all(files.map((file) => bridge.pathOf(file) || keep(file))));
}

/** Props that make an element attach dropped files to an agent's next message. */
export function attachDroppedFiles(agent: string): { 'data-takes-files': string; onDrop(event: DragEvent): void } {
  return {
    'data-takes-files': 'attach them',
    onDrop: (event) => claimDroppedFiles(event) && attempt(attachFiles(agent, [...event.dataTransfer.files])),
  };
}
