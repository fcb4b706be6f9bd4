// Replays a repository's last commits as agents' work, to see how often real changes are flagged.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { withHost } from '../bench/measure.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    check: { type: 'string' },
    setup: { type: 'string' },
    count: { type: 'string', default: '20' },
    from: { type: 'string', default: 'HEAD' },
    json: { type: 'boolean' },
  },
});
const { check, setup, count, from, json } = values;
if (positionals.length !== 1 || !check || !/^[1-9]\d*$/.test(count)) {
  console.error('Usage: npm run replay -- GIT_DIR --check COMMAND [--setup COMMAND] [--count N] [--from REV] [--json]');
  process.exit(2);
}

async function verdictOn(rig, call, folder, commit) {
  rig.git(folder, 'checkout', '--force', '-b', `base-${commit}`, `${commit}^`);
  const { id, cwd } = await call('agent.start', { name: `c${commit}`, provider: 'shell', cwd: folder, worktree: {} });
  // The set-up runs before the shell starts, and must see the base's files.
  await call('agent.wait', { agent: id, until: ['idle'] });
  rig.git(cwd, 'read-tree', '--reset', '-u', commit);
  const verdict = await call('verdict.check', { agent: id });
  await call('agent.remove', { agent: id, confirmed: true });
  return verdict;
}

await withHost(async (rig, call) => {
  const source = resolve(positionals[0]);
  const folder = join(rig.home, 'project');
  // A clone names the other branches differently, so the revision is resolved before.
  const last = rig.git(source, 'rev-parse', '--verify', `${from}^{commit}`);
  rig.git(rig.home, 'clone', source, folder);
  rig.write('project/.git/info/exclude', '.muster\n');
  rig.write('project/.muster/workspace.yml', JSON.stringify({ check, setup }));
  await call('workspace.add', { path: folder, trust: true });

  const log = rig.git(folder, 'log', '--first-parent', '--min-parents=1', `-${count}`, '--format=%h %s', last);
  const states = [];
  for (const [, commit, subject] of log.matchAll(/^(\w+) ?(.*)$/gm)) {
    const verdict = await verdictOn(rig, call, folder, commit);
    const line = `${commit} ${verdict.state} [${verdict.flags.map(({ kind }) => kind)}] ${subject}`;
    console.log(json ? JSON.stringify({ commit, subject, verdict }) : line);
    states.push(verdict.state);
  }
  const totals = [...Map.groupBy(states, String)].map(([state, { length }]) => `${length} ${state}`);
  console.error(`${totals.join(', ')}\n${rig.logs()}`.trimEnd());
});
