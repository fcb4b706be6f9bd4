import type { CommandLine } from '../../../shared/contract/history/schemas';
import { PastedArguments, requireSessionId } from '../kit/command-line';
import { settingsForPermissionMode } from './arguments';

const GRAMMAR = {
  switches: [
    '-c --continue -p --print --fork-session --dangerously-skip-permissions --allow-dangerously-skip-permissions',
    '--verbose --bare --brief --ide --chrome --no-chrome --safe-mode --restricted --strict-mcp-config --tmux',
    '--disable-slash-commands --no-session-persistence --ax-screen-reader --allow-account-switch',
  ].join(' '),
  lists:
    '--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --mcp-config --betas --file',
};

export function readCommand(args: string[]): Omit<CommandLine, 'provider'> {
  const pasted = new PastedArguments(args, GRAMMAR);
  const session = pasted.has('--continue', '-c') ? '' : pasted.value('--resume', '-r');
  const isFull = pasted.has('--dangerously-skip-permissions');
  const permissions = settingsForPermissionMode(pasted.value('--permission-mode') ?? '');
  pasted.has('--print', '-p');
  return {
    session: session === undefined ? undefined : requireSessionId(session),
    isFork: pasted.has('--fork-session'),
    model: pasted.value('--model'),
    effort: pasted.value('--effort'),
    addDirs: pasted.values('--add-dir'),
    ...(isFull ? { mode: 'full' } : permissions),
    prompt: pasted.words.join(' '),
    args: pasted.rest,
  };
}
