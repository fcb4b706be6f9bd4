import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './setup/run.mjs';

for (const script of ['lint', 'types', 'package']) run('npm', ['run', '--silent', script]);

// Where the system allows it, the tests get a network of their own, with nothing on it but loopback.
const offline = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const canCutNetwork = spawnSync(offline[0], [...offline.slice(1), 'true']).status === 0;
const report = join(root, 'test-results', 'report.json');
rmSync(report, { force: true });

const vitest = ['vitest', 'run', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
const [command, ...args] = [...(canCutNetwork ? offline : []), ...vitest, ...process.argv.slice(2)];
const { status } = spawnSync(command, args, { cwd: root, stdio: 'inherit' });
const { numPassedTests, numFailedTests } = JSON.parse(readFileSync(report, 'utf8'));
console.log(`${numPassedTests} passed, ${numFailedTests} failed`);
process.exit(status ?? 1);
