// Keeps an account's key from Codex's commands, also where the user's start-up files would export it again.
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Runtime } from '../../keeper/client/runtime';
import { privateFolder } from '../../platform/paths';
import type { Environment } from '../../platform/spawn';
import type { Table } from '../kit/tables';

/** The app-server takes a key only as that of a model provider. */
export const KEY_VARIABLE = 'MUSTER_ACCOUNT_KEY';

/** Commands still have the login shell's variables, as Codex is started with them. A snapshot would put the key on disk. */
const WITHOUT_START_UP_FILES = { allow_login_shell: false, 'features.shell_snapshot': false };

const ZSHENV = `if [[ -n $MUSTER_ZDOTDIR ]]; then ZDOTDIR=$MUSTER_ZDOTDIR; else unset ZDOTDIR; fi
source "\${ZDOTDIR:-$HOME}/.zshenv"
unset "$MUSTER_HIDDEN" MUSTER_HIDDEN MUSTER_ZDOTDIR
`;

/** Every zsh reads `.zshenv`, so it gets one that reads the user's and then unsets the variable. */
function zshVariables(runtime: Runtime, { ZDOTDIR = '', HOME = '' }: Environment, hidden: string): Environment {
  if (!existsSync(join(ZDOTDIR || HOME, '.zshenv'))) return {};
  // Outside a sandbox not the runtime's own folder, which is deleted when its terminal closes.
  const folder = privateFolder(join(dirname(runtime.serverSocket), 'zsh'));
  writeFileSync(join(folder, '.zshenv'), ZSHENV);
  return { ZDOTDIR: folder, MUSTER_ZDOTDIR: ZDOTDIR, MUSTER_HIDDEN: hidden };
}

/** `keyVariable` is the user's own, from which the account takes its key. */
export function hideKey(runtime: Runtime, env: Environment, keyVariable: string | undefined): Table {
  const variables = { [KEY_VARIABLE]: '', ...(keyVariable && zshVariables(runtime, env, keyVariable)) };
  // `exclude` would replace the user's list, where `set` adds to their table.
  const settings = Object.entries(variables).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]);
  return { ...Object.fromEntries(settings), ...(keyVariable && WITHOUT_START_UP_FILES) };
}
