import type { Size } from '../../shared/contract/agents/terminal';
import { configureTerminals } from '../../shared/contract/agents/view-commands';
import type { Dispatcher } from '../core/dispatcher';
import type { Lifetime } from '../core/lifetime';
import { Keepers } from '../keeper/client/keepers';

const DEFAULT_SIZE: Size = { cols: 120, rows: 36 };

type KeeperListeners = ConstructorParameters<typeof Keepers>;

interface Deps {
  home: string;
  entriesDir: string;
  commands: Dispatcher;
  lifetime: Lifetime;
  onKeeperDied: KeeperListeners[2];
  onToolCall: KeeperListeners[3];
}

/** `terminalSize` is what a new terminal starts with. */
export function registerKeepers(deps: Deps): { keepers: Keepers; terminalSize(): Size } {
  const { home, entriesDir, commands, lifetime, onKeeperDied, onToolCall } = deps;
  const keepers = new Keepers(home, entriesDir, onKeeperDied, onToolCall);
  let terminalSize = DEFAULT_SIZE;
  commands.handle(configureTerminals, ({ theme, size }) => {
    if (theme) keepers.setTheme(theme);
    if (size) terminalSize = size;
  });
  lifetime.onClose(() => keepers.close());
  return { keepers, terminalSize: () => terminalSize };
}
