import { create } from 'zustand';
import { errorData } from '../../shared/contract/errors';

export interface Toast {
  text: string;
  isError: boolean;
}

const MAX_TOASTS = 5;
export const NOTE_MS = 6000;

export const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));

export function dismissToast(toast: Toast): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => other !== toast) }));
}

/** An error stays until it is dismissed. */
export function showToast(text: string, isError = false): void {
  const toast = { text, isError };
  useToasts.setState(({ toasts }) => ({
    toasts: [...toasts.filter((other) => other.text !== text), toast].slice(-MAX_TOASTS),
  }));
  if (!isError) setTimeout(() => dismissToast(toast), NOTE_MS);
}

/** Awaits the work. If it fails, shows the error in a toast and returns undefined. */
export async function attempt<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    showToast(errorData(error).message, true);
    return undefined;
  }
}
