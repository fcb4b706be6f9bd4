import { onStart } from '../../shell/startup';
import { shareTerminalTheme } from './theme';

export function registerTerminal(): void {
  onStart(shareTerminalTheme);
}
