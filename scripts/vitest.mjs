import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root } from './setup/run.mjs';

/** Put before a command, this gives it a network of its own, with nothing on it but loopback. */
export const OFFLINE = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** The projects that have a test file which these arguments choose. */
export function listProjects(args) {
  const options = { cwd: root, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
  const { status, stdout } = spawnSync('vitest', ['list', ...args, '--filesOnly', '--json'], options);
  if (status !== 0) fail('Vitest could not list the test files.');
  return [...new Set(JSON.parse(stdout).map(({ projectName }) => projectName))];
}

/** Runs Vitest behind the command `wrapper`, prints the count, and returns the exit status. */
export function runVitest({ wrapper, args, reportName, env }) {
  const report = join(root, 'test-results', reportName);
  rmSync(report, { force: true });
  const vitest = ['vitest', 'run', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
  const [command, ...rest] = [...wrapper, ...vitest, ...args];
  const { status } = spawnSync(command, rest, { cwd: root, stdio: 'inherit', env });
  const counts = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : {};
  // Vitest passes when a name pattern has skipped every test.
  if (status === 0 && !counts.numPassedTests) fail('No test matches the filter, so none ran.\n0 passed, 1 failed');
  // A run can fail outside any test.
  console.log(`${counts.numPassedTests ?? 0} passed, ${counts.numFailedTests || Number(status !== 0)} failed`);
  return status ?? 1;
}
