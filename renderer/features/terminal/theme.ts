import type { TerminalTheme } from '../../../shared/contract/agents/terminal';
import { call } from '../../shell/bridge';

export const token = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The build shortens `#ffffff` to `#fff`. */
const sixDigits = (colour: string): string => colour.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');

export function terminalTheme(): TerminalTheme {
  const colour = (name: string): string => sixDigits(token(name));
  return {
    foreground: colour('text'),
    background: colour('bg'),
    cursor: colour('text'),
    ansi: token('ansi').split(/\s+/).map(sixDigits),
  };
}

export function onThemeChange(listener: () => void, signal?: AbortSignal): void {
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', listener, { signal });
}

/** Programs ask the keeper for the colours, so it must know what the window shows. */
export function shareTerminalTheme(): void {
  const share = (): void => void call('terminal.configure', { theme: terminalTheme() });
  share();
  onThemeChange(share);
}
