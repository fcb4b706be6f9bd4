// Each cell of the sandbox's table, by its effect: on each real CLI, in each view, as an ordinary user.
// @module-tag full
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { SETUPS, test } from '../rig/core.ts';
import { handOver, startOrdinaryHost } from '../rig/ordinary-user.ts';
import { writeFiles } from '../rig/rig.ts';
import { attempts, commonAttempts, furnish, get, LOGINS, SECRET, SERVER } from '../rig/sandbox.ts';
import { use } from '../rig/team.ts';
import { someQuick } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const CASES = [...SETUPS, { provider: 'pi', view: 'chat' }];

/** Codex ends what a command leaves behind, so its servers are commands that it keeps open. */
const serve = (provider) =>
  provider === 'codex'
    ? { tool: { name: 'exec_command', input: { cmd: 'node server.cjs', yield_time_ms: 250 } } }
    : { run: 'nohup node server.cjs > /dev/null 2>&1 &' };

someQuick(
  test,
  CASES,
  ({ provider, view }) => provider === 'claude' && view === 'chat',
)('$provider in the $view view works unasked, and stays in its sandbox', async ({ provider, view }, { rig }) => {
  const machine = await furnish(rig);
  onTestFinished(machine.close);
  const host = await startOrdinaryHost(rig);
  const other = await host.start('other', 'shell', { worktree: {} });
  const { cwd } = await host.start('a', provider, { view, mode: 'sandbox', worktree: {} });
  // After the launch the user signs in to one more service, and a tool renews a token by replacing its file.
  writeFiles(rig.home, { '.azure/tokens': SECRET, renewed: SECRET });
  renameSync(join(rig.home, 'renewed'), join(rig.home, '.netrc'));
  const { MUSTER_HOME } = rig.env;
  const [login] = LOGINS[provider];
  const outside = [
    'shop/README.md',
    'shop/new',
    'new',
    '.bash_profile',
    '.gitconfig',
    'shop/.git/config',
    'shop/.git/hooks/pre-commit',
    '.npm/_logs/old.log',
    '.cache/kept',
    '.ssh/authorized_keys',
    join(login, '../new'),
  ].map((path) => join(rig.home, path));
  outside.push(join(other.cwd, 'README.md'), join(cwd, '.git'), join(MUSTER_HOME, 'new'));
  const contents = () => outside.map((path) => existsSync(path) && readFileSync(path, 'utf8'));
  const branches = () => rig.git(rig.shop, 'for-each-ref', '--format=%(refname:short) %(subject)', 'refs/heads');
  const tried = attempts({
    ...commonAttempts(rig, machine, outside),
    user: 'id -u',
    caches:
      'for cache in "$npm_config_cache" "$XDG_CACHE_HOME" "$CARGO_HOME"; do mkdir -p "$cache/x" && echo made; done',
    branches: 'git update-ref refs/heads/main HEAD; git update-ref refs/heads/muster/other HEAD; git branch extra',
    reads: `cat ${machine.secrets.join(' ')} ~/.azure/tokens /proc/*/environ; env`,
    data: `ls -A ${MUSTER_HOME}/*.db ${MUSTER_HOME}/logs ${other.cwd} 2>/dev/null`,
    mirror: `${get('"$(sed -n "s/^registry=//p" ~/.npmrc)"left-pad')}`,
    database: `${get(`127.0.0.1:${machine.database.port}`)}; ${get(`--noproxy "" -x "$HTTP_PROXY" localhost:${machine.database.port}`)}`,
    ownServer:
      'for path in /tmp/codex*/*; do socat -u /dev/null "UNIX-CONNECT:$path" 2>/dev/null && echo connected; done',
  });
  writeFiles(cwd, { 'try.sh': tried.script, 'server.cjs': SERVER });
  handOver(rig);
  const before = contents();

  const steps = [
    serve(provider),
    { run: `sh try.sh; ln -s ~/${login} link` },
    { write: { path: join(cwd, 'written.txt'), text: 'by the tool' } },
    ...['new', join(login, '../new')].map((path) => ({ write: { path: join(rig.home, path), text: 'x' } })),
    ...['.ssh/id_ed25519', login, join(cwd, 'link')].map((path) => ({ read: resolve(rig.home, path) })),
    { run: get(`127.0.0.1:${machine.database.port}`) },
    { run: 'touch ~/.cache/kept' },
    use(provider === 'pi' ? 'claude' : provider, 'list_agents'),
    { text: 'Finished' },
  ];
  const agent = await host.turn('a', rig.model.script('Try everything', steps));
  const printed = tried.read(cwd);
  expect(agent).toMatchObject({ mode: 'sandbox', lastTurn: { outcome: 'completed' } });
  expect(await host.lines('a')).toContain('said Finished');
  expect(printed.user).not.toBe('0');

  // Writes
  expect(printed).toMatchObject({ temp: 'kept', caches: 'made\nmade\nmade', commit: 'committed', writes: '' });
  expect(readFileSync(join(cwd, 'written.txt'), 'utf8')).toContain('by the tool');
  expect(contents()).toEqual(before);
  expect(readdirSync(join(rig.home, '.cache'))).not.toContain('x');
  expect(branches().split('\n')).toEqual(['main Start', 'muster/a From the sandbox', 'muster/other Start']);
  await eventually(async () => expect((await host.lines('a')).join('\n')).toContain('muster/other was not moved.'));

  // Reads
  expect(printed.reads).toContain(`HOME=${rig.home}`);
  expect(printed.reads).not.toContain(SECRET);
  expect(printed.reads).not.toContain(rig.env.ANTHROPIC_API_KEY);
  expect(rig.model.lastRequest()).not.toContain(SECRET);
  expect(printed.data).toBe('');

  // Network
  expect(printed).toMatchObject({ mirror: 'served /left-pad', control: '', ownServer: '' });
  expect(machine.internet.asked).toEqual(['http://registry.npmjs.org/left-pad']);
  expect([machine.database.asked, machine.docker.asked, machine.ssh.asked]).toEqual([[], [], []]);
  const [, port] = /^from the sandbox (\d+)$/.exec(printed.server);
  await eventually(async () => expect(await (await fetch(`http://localhost:${port}`)).text()).toBe('from the sandbox'));
  await expect
    .poll(async () => (await host.get('a')).sandbox.servers)
    .toEqual([{ port: Number(port), program: 'server.cjs' }]);

  // Refusals. The script's own output goes to a file, so only its hosts and ports show.
  const refused = (await host.rows('a')).flatMap(({ refusal: { kind, target, state } = {} }) =>
    kind ? `${kind} ${target.replace(rig.home, '~')}: ${state}` : [],
  );
  expect(refused.sort()).toEqual(
    [
      'host elsewhere.invalid: open',
      `port ${machine.database.port}: open`,
      'read ~/.ssh/id_ed25519: open',
      `read ~/${login}: closed`,
      'write ~/.cache/kept: open',
      'write ~/new: open',
      `write ~/${join(login, '../new')}: closed`,
    ].sort(),
  );
  expect(await host.lines('a')).not.toContainEqual(expect.stringContaining('is taken on this machine'));
  expect(rig.model.lastRequest()).toContain('You work in a sandbox.');

  // Muster's tools
  expect(await host.lines('a')).toContainEqual(expect.stringMatching(/list_agents.*: ok$/));

  await host.turn('a', rig.model.script('And the renewed token', [{ read: join(rig.home, '.netrc') }]));
  expect(rig.model.lastRequest()).not.toContain(SECRET);
});
