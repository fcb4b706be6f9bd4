import { sendKeys } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/checkpoints/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Checkpoints } from './checkpoints';
import type { Undo } from './undo';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  checkpoints: Checkpoints;
  undo: Undo;
}

export function registerCheckpointCommands({ commands, roster, checkpoints, undo }: Deps): void {
  commands.handle(contract.preview, ({ agent, direction, ...target }) =>
    undo.preview(roster.find(agent), direction, target),
  );
  commands.handle(contract.undo, (input) => undo.step('undo', input));
  commands.handle(contract.redo, (input) => undo.step('redo', input));

  commands.handle(sendKeys, async ({ agent, text }) => {
    const found = roster.find(agent);
    // Enter may start a turn, so the files are saved first.
    if (/[\r\n]/.test(text) && found.status === 'idle') await checkpoints.hold(found);
    const { link, terminal } = found.runningTerminal();
    await link.call('keys', { ...terminal, data: text });
  });
}
