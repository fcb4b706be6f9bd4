// Keeps what is typed into a form until it is sent or cancelled: across Esc, a change of tab, a reload and a restart.
import { useEffect, useEffectEvent, useState } from 'react';
import { create } from 'zustand';
import { isConsole } from './bridge';
import { savedState, saveState } from './store';

const STORED_AS = 'unsent';
/** A crash loses at most this much typing. */
export const SAVE_MS = 250;
/** Without a limit, forms for removed agents and requests would pile up. */
const MAX_FORMS = 100;

/** By key, in the order of their last change. */
type Forms = Record<string, object | undefined>;

const useForms = create<Forms>(() => ({}));

/** The console can store only in the browser. The app keeps a copy here to survive the reload after a halt of the host. */
const pageStorage = isConsole ? localStorage : sessionStorage;

let saving: number | undefined;

function save(): void {
  clearTimeout(saving);
  saving = undefined;
  if (!isConsole) saveState(STORED_AS, useForms.getState());
  pageStorage.setItem(STORED_AS, JSON.stringify(useForms.getState()));
}

/** Loads the kept forms. The app must have the host's snapshot first. */
export function restoreUnsent(): void {
  const load = (): void =>
    useForms.setState(
      JSON.parse(pageStorage.getItem(STORED_AS) ?? 'null') ?? (isConsole ? {} : savedState<Forms>(STORED_AS)),
      true,
    );
  load();
  // The console may be open in another tab of the browser too.
  addEventListener('storage', ({ key }) => key === STORED_AS && load());
  addEventListener('pagehide', () => saving && save());
}

function put(key: string, form: object | undefined): void {
  const others = Object.entries(useForms.getState()).filter(([other]) => other !== key);
  useForms.setState(Object.fromEntries(form ? [...others, [key, form]].slice(-MAX_FORMS) : others), true);
  // Save a removal at once, so that a sent form does not come back after a crash.
  if (form) saving ??= setTimeout(save, SAVE_MS);
  else save();
}

export const hasUnsent = (key: string): boolean => useForms.getState()[key] !== undefined;

export function takeUnsent<Form>(key: string): Form | undefined {
  const form = useForms.getState()[key];
  if (form) put(key, undefined);
  return form as Form | undefined;
}

type Unsent<Form> = [form: Form, change: (part: Partial<Form>) => void, clear: () => void];

/**
 * A form's state, which starts as `blank` and is stored as plain JSON: keep keys and secrets out of it. `key` names
 * the form and what it is about. Call `clear` once it has been sent, and on Cancel. A form that is left with no
 * `hasText` starts from `blank` the next time.
 */
export function useUnsent<Form extends object>(
  key: string,
  blank: Form | (() => Form),
  hasText: (form: Form) => unknown = () => true,
): Unsent<Form> {
  const [start] = useState(blank);
  const formIn = (kept: object | undefined): Form => ({ ...start, ...kept });
  const read = (at: string): Form => formIn(useForms.getState()[at]);
  const leave = useEffectEvent((left: string) => hasUnsent(left) && !hasText(read(left)) && put(left, undefined));
  useEffect(() => () => void leave(key), [key]);
  return [
    formIn(useForms((forms) => forms[key])),
    (part) => put(key, { ...read(key), ...part }),
    () => void (hasUnsent(key) && put(key, undefined)),
  ];
}
