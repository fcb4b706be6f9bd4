import type { ComponentType } from 'react';
import { create } from 'zustand';

/**
 * The props of every dialog, by its kind. A feature adds its own beside its `addDialog` call:
 *
 *     declare module '../../shell/dialogs' {
 *       interface Dialogs {
 *         rename: { agentId: string };
 *       }
 *     }
 */
// biome-ignore lint/suspicious/noEmptyInterface: each feature adds to it
export interface Dialogs {}

type DialogKind = keyof Dialogs;
type DialogRequest = { [Kind in DialogKind]: { kind: Kind } & Dialogs[Kind] }[DialogKind];

const views = new Map<DialogKind, ComponentType<never>>();

export function addDialog<Kind extends DialogKind>(kind: Kind, View: ComponentType<Dialogs[Kind]>): void {
  views.set(kind, View as ComponentType<never>);
}

export const dialogView = ({ kind }: DialogRequest): ComponentType<DialogRequest> | undefined =>
  views.get(kind) as ComponentType<DialogRequest> | undefined;

/** Only the first is shown. The others wait, so that a half-filled form is never replaced. */
export const useDialogs = create<{ queue: DialogRequest[] }>(() => ({ queue: [] }));

export const useHasDialog = (): boolean => useDialogs(({ queue }) => queue.length > 0);

export function openDialog(dialog: DialogRequest): void {
  const isSame = (other: DialogRequest): boolean => JSON.stringify(other) === JSON.stringify(dialog);
  useDialogs.setState(({ queue }) => ({ queue: queue.some(isSame) ? queue : [...queue, dialog] }));
}

/** After slow work, pass `kind`: the user may have closed that dialog and opened another meanwhile. */
export function closeDialog(kind?: DialogKind): void {
  useDialogs.setState(({ queue }) => ({ queue: kind && queue[0]?.kind !== kind ? queue : queue.slice(1) }));
}
