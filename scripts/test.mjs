import { spawnSync } from 'node:child_process';
import { run } from './setup/run.mjs';
import { OFFLINE, runVitest } from './vitest.mjs';

for (const script of [['lint'], ['types'], ['package', 'tar.gz']]) run('npm', ['run', '--silent', ...script]);

const canCutNetwork = spawnSync(OFFLINE[0], [...OFFLINE.slice(1), 'true']).status === 0;
process.exitCode = runVitest({
  wrapper: canCutNetwork ? OFFLINE : [],
  args: ['--project=!install', ...process.argv.slice(2)],
  reportName: 'report.json',
});
