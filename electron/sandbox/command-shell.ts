// An agent's CLI needs its login, and its commands must not have it. So they run in a second, narrower sandbox.
import { quote } from 'shell-quote';
import { isInside } from '../platform/real-paths';
import type { SplitVariable } from './cli-environment';
import type { Replacement } from './policy';

/** Set for what a CLI runs within the limits for its own use, such as an MCP server. Its ports are not the agent's servers. */
export const HELPER_VARIABLE = 'MUSTER_HELPER';

/** Names one of the CLI's files that a program may write. It is mounted, so the program cannot put a link in its place. */
export const WRITABLE_FILE = 'MUSTER_WRITABLE_FILE';

export interface CommandLimits {
  writable: string[];
  /** What only the CLI may write. */
  readOnly: string[];
  /** What a command may not read: the CLI's logins and settings, and secrets that may appear later. */
  hidden: string[];
  variables: string[];
  /** The variables that the CLI has without the agent's code. */
  restored: SplitVariable[];
  /** What the CLI is kept from seeing, or from sharing, and a command has. The `cover` of a file ends if that is replaced. */
  uncovered: (Replacement & { cover?: string })[];
}

/**
 * A login is replaced when its token is renewed, which would undo a mount on the file. So its folder is shown anew for
 * each command, with all else that it holds.
 */
const MOUNTS = `shopt -s dotglob nullglob
for folder in "\${read_only[@]}"; do
  if [ -d "$folder" ]; then
    mounts+=(--tmpfs "$folder")
    for path in "$folder"/*; do
      for secret in "\${hidden[@]}"; do [[ $path == "$secret" || $path == "$secret"[.-]* ]] && continue 2; done
      if [ -L "$path" ]; then mounts+=(--symlink "$(command -p readlink "$path")" "$path"); else mounts+=(--ro-bind-try "$path" "$path"); fi
    done
    mounts+=(--remount-ro "$folder")
  else
    mounts+=(--ro-bind-try "$folder" "$folder")
  fi
done
for path in "\${elsewhere[@]}"; do
  if [ -d "$path" ]; then mounts+=(--tmpfs "$path" --remount-ro "$path"); elif [[ -e $path && ! -c $path ]]; then mounts+=(--ro-bind /dev/null "$path"); fi
done
if [ -f "$${WRITABLE_FILE}" ]; then path=$(command -p realpath "$${WRITABLE_FILE}") && mounts+=(--bind "$path" "$path"); fi
unset -v ${WRITABLE_FILE}`;

/** Puts the values back, for after the limits hold. What the caller has added to one stays. */
const RESTORE = `restore() {
  local now=\${!1}
  if [[ $now == "$2" && -z $3 ]]; then unset -v "$1"
  elif [[ $now == "$2" ]]; then restored+=("$1=$3")
  elif [[ $2 && $now == *"$2"* ]]; then restored+=("$1=\${now%%"$2"*}$3\${now#*"$2"}"); fi
}`;

export const NO_KEYS = '-';

/** The first argument of a helper names the keys that its own settings give it. */
const unsetForHelper = (variables: string[]): string => `for name in ${quote(variables)}; do
  [[ " $1 " == *" $name "* ]] || unset -v "$name"
done
shift
export ${HELPER_VARIABLE}=1
set -- -p -c 'exec "$@"' muster "$@"`;

/** A script that takes the arguments of `shell`, and runs it within the limits. macOS cannot nest sandboxes, and has no `bwrap`. */
export function commandShell(
  shell: string,
  bwrap: string | undefined,
  limits: CommandLimits,
  { isHelper = false } = {},
): string {
  const { hidden, variables } = limits;
  const readOnly = limits.readOnly.filter((path) => !hidden.includes(path));
  const isEntryOf = (folder: string, path: string): boolean =>
    path !== folder && isInside(folder, path) && !path.slice(folder.length + 1).includes('/');
  const elsewhere = hidden.filter((path) => !readOnly.some((folder) => isEntryOf(folder, path)));
  // -p keeps bash from reading BASH_ENV before the limits hold.
  const start = ['#!/bin/bash -p', isHelper ? unsetForHelper(variables) : `unset -v ${quote(variables)}`];
  if (!bwrap) return [...start, `exec ${quote([shell])} "$@"\n`].join('\n');
  // Root can make a further sandbox, as some test runners do, only with this capability.
  const asRoot = process.getuid?.() === 0 ? '--cap-drop ALL --cap-add CAP_SETFCAP' : '';
  return [
    ...start,
    `read_only=(${quote(readOnly)}) hidden=(${quote(hidden)}) elsewhere=(${quote(elsewhere)}) mounts=()`,
    MOUNTS,
    ...limits.uncovered.map(
      ({ from, to, cover }) =>
        `${cover ? `[[ ${quote([cover])} -ef ${quote([to])} ]] && ` : ''}mounts+=(--bind ${quote([from, to])})`,
    ),
    RESTORE,
    ...limits.restored.map(({ name, forCli, forCommands }) => `restore ${quote([name, forCli, forCommands])}`),
    `exec ${quote([bwrap])} --unshare-user ${asRoot} --dev-bind / / "\${mounts[@]}" -- /usr/bin/env "\${restored[@]}" ${quote([shell])} "$@"\n`,
  ].join('\n');
}
