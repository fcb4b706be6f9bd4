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

/** The drafts that have been read from the host, by agent. */
export const useDrafts = create<Record<string, Draft | undefined>>(() => ({}));

const saveTimers = new Map<string, number>();
/** Messages being sent, by agent. They stay in the stored draft until the host has accepted them. */
const sending = new Map<string, Draft[]>();

const joined = (...drafts: Draft[]): Draft => ({
  text: drafts.flatMap(({ text }) => text || []).join('\n'),
  attachments: [...new Set(drafts.flatMap(({ attachments }) => attachments))].slice(0, MAX_ATTACHMENTS),
});

/** A draft stays in session storage until the host has saved it, since the page may reload before that. */
const pendingKey = (agent: string): string => `pending-draft:${agent}`;

function save(agent: string): void {
  clearTimeout(saveTimers.get(agent));
  saveTimers.delete(agent);
  const draft = joined(...(sending.get(agent) ?? []), useDrafts.getState()[agent] ?? BLANK);
  if (!findAgent(agent)) return;
  const key = pendingKey(agent);
  const copy = JSON.stringify(draft);
  const saving = attempt(call('composer.save', { agent, draft }));
  sessionStorage.setItem(key, copy);
  void saving.then((saved) => {
    // A newer draft may have taken the copy's place meanwhile.
    if (saved !== undefined && sessionStorage.getItem(key) === copy) sessionStorage.removeItem(key);
  });
}

addEventListener('pagehide', () => [...saveTimers.keys()].map(save));

export function changeDraft(agent: string, change: (draft: Draft) => Partial<Draft>): void {
  const draft = useDrafts.getState()[agent] ?? BLANK;
  useDrafts.setState({ [agent]: { ...draft, ...change(draft) } });
  if (!saveTimers.has(agent)) saveTimers.set(agent, setTimeout(save, SAVE_MS, agent));
}

/** The agents whose stored draft has been asked for. */
const requested = new Set<string>();

/** Loads the stored draft, once. Anything typed meanwhile is appended to it. */
export function loadDraft(agent: string): void {
  if (requested.has(agent)) return;
  requested.add(agent);
  const pending: Draft | null = JSON.parse(sessionStorage.getItem(pendingKey(agent)) ?? 'null');
  const load = async (): Promise<void> => {
    const stored = await attempt(call('composer.read', { agent }));
    if (!stored) return;
    useDrafts.setState((drafts) => ({ [agent]: joined(pending ?? stored.draft, drafts[agent] ?? BLANK) }));
    if (pending) save(agent);
  };
  void load();
}

/** Saves the drafts that were still pending before a reload, before the host appends to its outdated copies. */
export function restoreDrafts(): void {
  for (const id of useHost.getState().agents.keys()) if (sessionStorage.getItem(pendingKey(id))) loadDraft(id);
}

/** Appends text that the host has already added to the stored draft. A draft that is not loaded yet needs no change. */
export function carryIntoDraft(agent: string, text: string): void {
  if (useDrafts.getState()[agent]) changeDraft(agent, (draft) => joined(draft, { ...BLANK, text }));
}

/** Appends text that the host does not have yet. The composer need not be open. */
export async function addToDraft(agent: string, text: string): Promise<void> {
  if (useDrafts.getState()[agent]) return carryIntoDraft(agent, text);
  const { draft } = await call('composer.read', { agent });
  await call('composer.save', { agent, draft: joined(draft, { ...BLANK, text }) });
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
    save(agent);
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
