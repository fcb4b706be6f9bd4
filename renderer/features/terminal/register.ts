import { canRun } from '../../shell/access';
import { onStart } from '../../shell/startup';
import { shareTerminalTheme } from './theme';

export function registerTerminal(): void {
  onStart(() => canRun('terminal.configure') && shareTerminalTheme());
}
