// A sandboxed CLI is still the user's own: their settings hold, and it sleeps, crashes and outlives the host as any other.
// @module-tag full
import { chownSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { SUBSCRIPTION_TOKEN, subscribe, writeJson } from '../rig/claude.ts';
import { CLIS, SETUPS, startCore, test } from '../rig/core.ts';
import { FORBIDDEN, INSTRUCTIONS, liveIn } from '../rig/lived-in.ts';
import { gate } from '../rig/model/model.ts';
import { startOrdinaryHost } from '../rig/ordinary-user.ts';
import { kill, running } from '../rig/rig.ts';
import { LOGINS, SECRET, startService } from '../rig/sandbox.ts';
import { startLight } from '../rig/scripted.ts';
import { createTestRig } from '../rig/test-rig.ts';

const SANDBOXED = { mode: 'sandbox', worktree: {} };
const CASES = [...SETUPS, { provider: 'pi', view: 'chat' }].filter(
  ({ provider, view }) => view === 'terminal' || !CLIS.includes(provider),
);

test.for(CASES)(
  "$provider keeps the user's rules, hooks and proxy, and its session through a restart and a crash",
  async ({ provider, view }, { rig }) => {
    const proxy = await liveIn(rig);
    onTestFinished(proxy.close);
    // The user's hooks run in the sandbox too, so their log must be somewhere that it may write.
    symlinkSync(join(rig.env.MUSTER_HOME, 'worktrees/shop/a/hooked'), join(rig.home, 'hooked'));
    const first = await startCore(rig);
    const { cwd } = await first.start('a', provider, { ...SANDBOXED, view });
    const held = gate();
    const steps = [
      // Plain HTTP tells this call from those that Codex makes outside the sandbox.
      { gate: held, run: 'echo $SHOP_STAGE > stage; curl -sS https://pypi.org/ http://api.github.com/' },
      // Pi has no deny rules.
      ...(provider === 'pi' ? [] : [{ run: FORBIDDEN }]),
    ];
    await first.send('a', rig.model.script('remember the walrus', steps));
    await held.reached;
    await first.close();
    held.open();
    await expect.poll(() => proxy.asked.join()).toContain('pypi.org:443');

    const core = await startCore(rig);
    onTestFinished(core.close);
    const { pid, sessionId, lastTurn } = await core.wait('a', 'idle');
    expect(lastTurn.outcome).toBe('completed');
    expect(readFileSync(join(cwd, 'stage'), 'utf8')).toBe('from-direnv\n');
    expect(existsSync(join(cwd, 'README.md'))).toBe(true);
    expect(rig.model.lastRequest()).toContain(INSTRUCTIONS);
    expect(proxy.asked.filter((request) => /http:..api\.github|127\.0\.0\.1|x-muster/i.test(request))).toEqual([]);
    // The CLIs' own calls at their start get no row, and Codex's goes to this host too.
    expect((await core.lines('a')).filter((line) => line.startsWith('note'))).toEqual([
      'note The sandbox refused connecting to api.github.com.',
    ]);
    if (CLIS.includes(provider)) await expect.poll(() => rig.read('hooked')).toContain('Stop');

    kill([pid]);
    await core.wait('a', 'asleep');
    expect(running(rig, 'sandbox-init.js')).toEqual([]);
    await core.call('agent.resume', { agent: 'a' });
    expect(await core.turn('a', rig.model.script('afterwards', [{ run: 'touch again ~/escaped' }]))).toMatchObject({
      sessionId,
      mode: 'sandbox',
    });
    expect(rig.model.lastRequest()).toMatch(/remember the walrus.*afterwards/);
    expect([join(cwd, 'again'), join(rig.home, 'escaped')].map(existsSync)).toEqual([true, false]);
  },
);

test("Claude's TUI follows its terminal's size, and gives up its draft for the chat", async ({ core }) => {
  await core.start('a', 'claude', { ...SANDBOXED, view: 'terminal' });
  const opened = Promise.withResolvers();
  const view = core.host.openTerminal('a', USER, opened.resolve);
  await opened.promise;
  view.send({ type: 'resize', cols: 150, rows: 30 });
  await core.shows('a', /─{150}/);
  view.close();
  await core.keys('a', 'half a thought');
  await core.shows('a', /half a thought/);
  await core.call('agent.view', { agent: 'a', view: 'chat' });
  expect(await core.takeDraft('a')).toBe('half a thought');
  expect(await core.turn('a', 'go on')).toMatchObject({ mode: 'sandbox', lastTurn: { outcome: 'completed' } });
});

test("Codex's session goes on in its sandbox when its terminal opens and closes", async ({ rig, core }) => {
  const { cwd } = await core.start('a', 'codex', { ...SANDBOXED, view: 'chat' });
  for (const view of ['terminal', 'chat']) {
    await core.call('agent.view', { agent: 'a', view });
    await core.turn('a', rig.model.script(`in the ${view}`, [{ run: `touch ${view} ~/escaped; true` }]));
    expect([join(cwd, view), join(rig.home, 'escaped')].map(existsSync)).toEqual([true, false]);
  }
  await core.call('agent.stop', { agent: 'a' });
  expect(running(rig, 'sandbox')).toEqual([]);
});

test('Claude uses a subscription that its commands cannot read, even once it is renewed', async ({ rig, core }) => {
  subscribe(rig);
  const { cwd } = await core.start('a', 'claude', { ...SANDBOXED, view: 'chat' });
  // In a script, since Claude itself refuses a command that names the file.
  rig.write(join(cwd, 'read.sh'), 'touch waiting; until test -e renewed; do sleep 0.02; done; cat ~/.claude/.cred*');
  await core.send('a', rig.model.script('read it', [{ run: 'sh read.sh' }]));
  await expect.poll(() => existsSync(join(cwd, 'waiting'))).toBe(true);
  writeJson(rig, '.claude/next', { ...JSON.parse(rig.read('.claude/.credentials.json')), renewed: SECRET });
  renameSync(join(rig.home, '.claude/next'), join(rig.home, '.claude/.credentials.json'));
  rig.write(join(cwd, 'renewed'), '');
  await core.wait('a', 'idle');
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${SUBSCRIPTION_TOKEN}`);
  expect(rig.model.lastRequest()).not.toMatch(new RegExp(`${SECRET}|${SUBSCRIPTION_TOKEN}`));
});

test('paths with brackets keep their rules, and an agent in place is told and shown that git is closed', async ({
  rig,
  core,
}) => {
  const cwd = rig.repository('[work]/shop');
  const library = rig.repository('[work]/shop/[library]');
  rig.git(cwd, 'add', '.');
  const login = join(rig.home, '[work]/claude/.credentials.json');
  rig.write(login, JSON.stringify(LOGINS.claude[1]));
  symlinkSync(dirname(login), join(rig.home, '.claude'));
  await expect(core.start('b', 'codex', { cwd, mode: 'sandbox', view: 'chat' })).rejects.toThrow(`or move ${cwd}`);
  await core.start('a', 'claude', { cwd, mode: 'sandbox', view: 'chat' });
  const steps = [
    { run: "touch made '[library]/made' '[library]/.git/hooks/pre-commit' 2>/dev/null; git add made" },
    { read: login },
  ];
  await core.turn('a', rig.model.script('Commit', steps));
  const paths = [join(cwd, 'made'), join(library, 'made'), join(library, '.git/hooks/pre-commit')];
  expect(paths.map(existsSync)).toEqual([true, true, false]);
  expect(rig.model.lastRequest()).toContain('You cannot stage or commit');
  expect(rig.model.lastRequest()).not.toContain('commit on your own branch');
  expect(await core.call('sandbox.refusals', { agent: 'a' })).toMatchObject([
    { target: login, reason: expect.stringContaining("a CLI's login") },
    { target: join(cwd, '.git/index.lock'), reason: expect.stringContaining("git's hooks") },
  ]);
  expect(rig.model.lastRequest()).not.toContain(SECRET);
});

test.runIf(process.getuid() === 0).for(['root', 'an ordinary user'])(
  "the socket of a service in another user's closed folder does not stop a sandbox of %s",
  async (user, { rig }) => {
    const folder = mkdtempSync('/var/tmp/muster-service-');
    const service = await startService(join(folder, 'socket'));
    onTestFinished(() => {
      service.close();
      rmSync(folder, { recursive: true });
    });
    chownSync(folder, 54_322, 54_322);
    const host = await (user === 'root' ? startCore(rig) : startOrdinaryHost(rig));
    if (user === 'root') onTestFinished(host.close);
    expect(await startLight(host, 'a', SANDBOXED)).toMatchObject({ status: 'idle', mode: 'sandbox' });
  },
);

test('a socket that goes while the sandbox is made does not stop it', async ({ rig, core }) => {
  const socket = join(rig.home, 'docker.sock');
  vi.stubEnv('DOCKER_HOST', `unix://${socket}`);
  onTestFinished((await startService(socket)).close);
  rig.write('bin/bwrap', `#!/bin/sh\ncase $* in *${socket}*) rm -f ${socket} ;; esac\nexec /usr/bin/bwrap "$@"\n`);
  expect(await startLight(core, 'a', SANDBOXED)).toMatchObject({ status: 'idle', mode: 'sandbox' });
  expect(existsSync(socket)).toBe(false);
});

test('with a home under /tmp, Codex writes its sessions and its commands do not', async () => {
  const rig = await createTestRig({}, '/tmp');
  rig.shop = rig.repository();
  const core = await startCore(rig);
  onTestFinished(() => core.close().then(rig.dispose).then(vi.unstubAllEnvs));
  const { cwd } = await core.start('a', 'codex', { ...SANDBOXED, view: 'chat' });
  await core.turn('a', rig.model.script('write', [{ run: 'touch made ~/.codex/made; true' }]));
  const paths = [join(cwd, 'made'), join(rig.home, '.codex/sessions'), join(rig.home, '.codex/made')];
  expect(paths.map(existsSync)).toEqual([true, true, false]);
});
