import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Has every git in the rig log its command. The returned function gives those since it was last called. */
export function traceGit(rig) {
  const log = join(rig.root, 'git-trace');
  rig.git(rig.home, 'config', '--global', 'trace2.normalTarget', log);
  return () => {
    const text = existsSync(log) ? readFileSync(log, 'utf8') : '';
    writeFileSync(log, '');
    return [...text.matchAll(/ cmd_name (\S+)/g)].map(([, command]) => command);
  };
}
