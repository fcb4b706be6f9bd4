// @module-tag full

import { renameSync } from 'node:fs';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { sessionFiles } from '../../electron/providers/claude/session-files.ts';
import { sessionFiles as codexFiles } from '../../electron/providers/codex/session-files.ts';
import { CLIS, startCore, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { inOwnTerminal, outsideTurn, sessionFile } from '../rig/outside.ts';
import { isAlive } from '../rig/rig.ts';
import { someQuick } from '../rig/tiers.ts';

someQuick(describe, CLIS)('%s in another terminal', (provider) => {
  test('is mirrored with its status, rows and notice, and is left alone unless the user confirms', async ({
    rig,
    core,
  }) => {
    const held = gate();
    const {
      name,
      sessionId: session,
      pid,
    } = await inOwnTerminal(
      rig,
      core,
      provider,
      rig.model.script('Count the geese', [{ gate: held, text: 'Nine geese' }]),
    );
    await Promise.all([held.reached, core.wait(name, 'working')]);
    held.open();
    await core.wait(name, 'idle');
    expect(await core.lines(name)).toEqual(['message Count the geese', 'said Nine geese', 'turn completed']);
    await expect.poll(core.notices).toMatchObject([{ kind: 'done', text: 'Nine geese' }]);
    expect(await core.call('history.list', { provider, complete: true })).toMatchObject([{ live: true, mirror: name }]);

    if (provider === 'codex') {
      await core.send(name, '--and the ducks');
      await expect
        .poll(async () => (await core.rows(name)).slice(3))
        .toMatchObject([
          { text: '--and the ducks', receipt: { state: 'delivered' } },
          { kind: 'said' },
          { kind: 'turn' },
        ]);
    } else await expect(core.send(name, 'Hello')).rejects.toMatchObject({ code: 'unsupported' });
    await expect(core.call('agent.interrupt', { agent: name })).rejects.toMatchObject({ code: 'unsupported' });

    await expect(core.call('history.adopt', { session })).rejects.toThrow(/another process.*fork/);
    await core.call('history.adopt', { session, name: 'copy', fork: true });
    expect((await core.turn('copy', 'And swans?')).sessionId).not.toBe(session);
    expect(rig.model.lastRequest()).toContain('Nine geese');

    const file = sessionFile(rig, provider, session);
    renameSync(file, `${file}.away`);
    await expect
      .poll(() => core.get(name))
      .toMatchObject({ status: 'unknown', mirror: { stale: "the session's file is gone" } });
    expect(await core.lines(name)).toContain('said Nine geese');
    renameSync(`${file}.away`, file);
    await core.wait(name, 'idle');

    await core.call('agent.remove', { agent: name });
    const again = await rig.muster('mirror', session);
    await expect(core.call('agent.stop', { agent: again.name })).rejects.toMatchObject({ code: 'needs-confirmation' });
    expect(isAlive(pid)).toBe(true);
    expect(await rig.muster('stop', again.name, '--yes')).toMatchObject({ status: 'exited' });
    expect(isAlive(pid)).toBe(false);

    await core.call('history.adopt', { session, name: 'own', view: 'chat' });
    expect((await core.call('agent.list')).map((agent) => agent.name)).toEqual(['terminal', 'copy', 'own']);
  });
});

test('a session whose file comes late is mirrored while its turn runs', async ({ rig, core }) => {
  const find = vi.spyOn(sessionFiles, 'find');
  onTestFinished(() => find.mockRestore());
  for (let look = 0; look < 8; look++) find.mockReturnValueOnce(undefined);
  const held = gate();
  const { name } = await inOwnTerminal(rig, core, 'claude', rig.model.script('Count', [{ gate: held }]));
  expect(find.mock.calls.length).toBeGreaterThan(8);
  await core.wait(name, 'working');
  held.open();
});

test('a session that opens between the first look and the start of the watch is mirrored', async ({ rig, core }) => {
  const held = gate();
  const turn = outsideTurn(rig, 'codex', rig.model.script('Count', [{ gate: held }]));
  await held.reached;
  const owners = vi.spyOn(codexFiles, 'owners').mockReturnValueOnce([]);
  onTestFinished(() => owners.mockRestore());
  await core.call('workspace.add', { path: rig.shop, trust: true });
  await expect.poll(() => core.call('agent.list')).toMatchObject([{ name: 'count', status: 'working' }]);
  held.open();
  await turn;
});

test('a mirror that waits for an approval is blocked, also for the next host', async ({ rig }) => {
  const core = await startCore(rig);
  const { name } = await inOwnTerminal(rig, core, 'claude', rig.model.script('Make it', [{ run: 'touch made' }]));
  await core.wait(name, 'blocked');
  await core.close();
  const next = await startCore(rig);
  await next.wait(name, 'blocked');
  await next.pressUntil('terminal', '\r', async () => (await next.get(name)).status === 'idle');
  expect(await next.lines(name)).toEqual(['message Make it', 'run touch made: ok', 'said ok', 'turn completed']);
  await next.close();
});

test("a session that an agent's command starts sits under that agent, and one with no proof stands alone", async ({
  rig,
  core,
}) => {
  const held = gate();
  for (const text of ['Inner work', 'Other work']) rig.model.script(text, [{ gate: held }]);
  const run =
    'codex exec "Inner work" < /dev/null & env -u CLAUDE_CODE_SESSION_ID codex exec "Other work" < /dev/null; wait';
  await core.start('lead', 'claude', { view: 'chat', prompt: rig.model.script('Delegate', [{ run }]) });
  await core.wait('lead', 'blocked');
  await core.answer('lead', 'allow');
  const parents = async () =>
    Object.fromEntries((await core.call('agent.list')).map(({ name, parent }) => [name, parent ?? null]));
  await expect.poll(parents).toEqual({ lead: null, 'inner-work': 'lead', 'other-work': null });
  held.open();
  expect(await core.wait('inner-work', 'exited')).toMatchObject({ lastTurn: { outcome: 'completed' } });
});
