// A stand-in for a systemd user session. It enforces nothing: a test plays the kernel.
import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Records each scope as a file of properties, and runs its command in the same process, as the real one does. */
const SYSTEMD_RUN = `#!/bin/bash
test -d "$XDG_RUNTIME_DIR/units" || { echo 'Failed to connect to bus' >&2; exit 1; }
properties='Result=success'
while flag=$1; shift; test "$flag" != --; do
  case $flag in
    --user | --scope | --quiet) ;;
    --expand-environment=no) test -e "$XDG_RUNTIME_DIR/is-old" && exit 1 ;;
    --unit=*) unit=\${flag#*=}.scope ;;
    --property=*) properties+=$'\\n'\${flag#*=} ;;
    *) echo "unrecognized option $flag" >&2; exit 1 ;;
  esac
done
case $unit in *-probe-*) ;; *) printf '%s\\nId=%s\\nPid=%s\\n' "$properties" "$unit" $$ > "$XDG_RUNTIME_DIR/units/$unit" ;; esac
exec "$@"
`;

const SYSTEMCTL = `#!/bin/bash
cd "$XDG_RUNTIME_DIR/units" || exit 1
case $2 in
  show) case $* in *--value*) ls \${!#} ;; *) grep -hE '^(Result|MemoryMax)=' \${!#} ;; esac ;;
  set-property) sed -i "s/^MemoryMax=.*/$5/" "$4" ;;
  reset-failed) rm $3 ;;
esac
`;

/** Call it before the host starts. `isOld` is a systemd before 254. */
export function addSystemd(rig, { isOld = false } = {}) {
  const folder = join(rig.home, 'systemd');
  for (const [name, script] of Object.entries({ 'systemd-run': SYSTEMD_RUN, systemctl: SYSTEMCTL })) {
    rig.write(`systemd/${name}`, script);
    chmodSync(join(folder, name), 0o755);
  }
  mkdirSync(join(folder, 'units'));
  if (isOld) rig.write('systemd/is-old', '');
  Object.assign(rig.env, { XDG_RUNTIME_DIR: folder, PATH: `${folder}:${rig.env.PATH}` });
  const read = (unit) => rig.read(`systemd/units/${unit}`);
  return {
    scopes: () =>
      readdirSync(join(folder, 'units'))
        .filter((unit) => unit.endsWith('.scope'))
        .map((unit) =>
          Object.fromEntries(
            read(unit)
              .trim()
              .split('\n')
              .map((line) => line.split('=')),
          ),
        ),
    killAtLimit({ Id, Pid }) {
      rig.write(`systemd/units/${Id}`, read(Id).replace('Result=success', 'Result=oom-kill'));
      process.kill(Number(Pid), 'SIGKILL');
    },
  };
}
