import { userInfo } from 'node:os';
import { readShellLine } from '../../platform/shell-syntax';

const SHELL = /\/(ba|z|da)?sh$/;
/** Folders that an agent does not write in. */
const SYSTEM_FOLDER =
  /^(\/usr|\/usr\/local|\/opt\/homebrew|\/opt\/local|\/home\/linuxbrew\/\.linuxbrew|\/run\/current-system\/sw|\/nix\/store\/\w[^/]*)?\/bin\/\w+$/;

function loginShell(): string | null {
  try {
    return userInfo().shell;
  } catch {
    // The user has no entry in the password file, as in some containers.
    return null;
  }
}

/** The model can name the shell. The user must see one that may be the agent's own file, such as `./bash`. */
const isKnownShell = (path: string): boolean => SHELL.test(path) && (SYSTEM_FOLDER.test(path) || path === loginShell());

/** The command as the model wrote it, without the shell that Codex wraps around it. */
export function bareCommand(command: string): string {
  const line = readShellLine(command);
  const [wrapper, ...others] = line.obstacle === undefined ? line.commands : [];
  if (!wrapper || others.length + wrapper.variables.length > 0 || !isKnownShell(wrapper.program.value)) return command;
  const [flag, script, ...more] = wrapper.args;
  return script && /^-l?c$/.test(flag?.value ?? '') && more.length === 0 ? script.value : command;
}
