// What every provider must do, with its real CLI, in each view that it has, on a clean home and a lived-in one.
// @module-tag full
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect } from 'vitest';
import { CLIS, SETUPS, test } from '../rig/core.ts';
import { FORBIDDEN, INSTRUCTIONS, liveIn } from '../rig/lived-in.ts';
import { gate } from '../rig/model/model.ts';
import { kill } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';
import { PIXEL, QUESTIONS } from '../rig/steps.ts';
import { use } from '../rig/team.ts';
import { someQuick } from '../rig/tiers.ts';

const CASES = ['clean', 'lived-in'].flatMap((home) =>
  [...SETUPS, { provider: 'pi', view: 'chat' }].map((setup) => ({ ...setup, home })),
);

/** OpenCode takes several times as long to start as the others. */
const isQuick = ({ provider, home }) => home === 'clean' && provider !== 'opencode';

someQuick(
  describe,
  CASES,
  isQuick,
)('$provider in the $view view on a $home home', ({ provider, view, home }) => {
  const start = (core, more = {}) => core.start('a', provider, { view, ...more });

  if (home === 'lived-in') {
    beforeEach(async ({ rig }) => {
      const proxy = await liveIn(rig);
      return () => {
        proxy.close();
        expect(proxy.asked.filter((request) => /127\.0\.0\.1|x-muster/i.test(request))).toEqual([]);
      };
    });

    test("the user's rules, instructions, hooks and variables hold with full access", async ({ rig, core }) => {
      // Claude refuses full access to root, unless it is told that it is in a sandbox.
      await start(core, { mode: 'full', env: { IS_SANDBOX: '1' } });
      const steps = [{ run: 'echo $SHOP_STAGE > stage' }, use(provider === 'pi' ? 'claude' : provider, 'list_agents')];
      // Pi has no deny rules.
      await core.turn('a', rig.model.script('tidy up', provider === 'pi' ? steps : [...steps, { run: FORBIDDEN }]));
      expect([rig.read('shop/README.md'), rig.read('shop/stage')]).toEqual(['# Shop\n', 'from-direnv\n']);
      expect(await core.lines('a')).toContainEqual(expect.stringMatching(/list_agents.*: ok$/));
      expect(rig.model.lastRequest()).toContain(INSTRUCTIONS);
      if (CLIS.includes(provider)) await expect.poll(() => rig.read('hooked')).toContain('Stop');
    });
  }

  test.runIf(view === 'chat')('a stop at an approval interrupts the turn', async ({ rig, core }) => {
    await start(core, {
      prompt: rig.model.script('Make it', [{ run: 'touch made', asks: true }, { text: 'Went on' }]),
    });
    await core.wait('a', 'blocked');
    const { lastTurn } = await core.call('agent.stop', { agent: 'a' });
    expect(lastTurn.outcome).toBe('interrupted');
    expect(outline(await core.rows('a'))).not.toContain('said Went on');
  });

  test('turn and tool: thinks, edits, runs and answers, and counts what it used', async ({ rig, core }) => {
    const path = join(rig.shop, 'README.md');
    await start(core, { mode: 'edits' });
    const steps = [
      { thinking: 'Start with the title', read: path },
      { edit: { path, from: '# Shop', to: '# Store' } },
      { text: 'Renamed it' },
    ];
    const agent = await core.turn('a', rig.model.script('rename the shop', steps));

    const rows = await core.rows('a');
    expect(outline(rows)).toEqual([
      'message rename the shop',
      'thought Start with the title',
      'read README.md: ok',
      'edit README.md: ok',
      'said Renamed it',
      'turn completed',
    ]);
    expect(readFileSync(path, 'utf8')).toBe('# Store\n');
    expect(rows[0].receipt.state).toBe('delivered');
    expect((await core.call('transcript.detail', { agent: 'a', seq: rows[3].seq })).text).toMatch(
      /^-# Shop\n(\\.*\n)?\+# Store$/m,
    );
    expect(rows.at(-1)).toMatchObject({ files: [path], tokens: { input: 300, output: 60 } });
    expect(agent.context.tokens).toBeGreaterThanOrEqual(100);
    expect(agent.lastTurn).toMatchObject({ outcome: 'completed', summary: 'Renamed it', added: 1, removed: 1 });
    expect(core.statuses('a')).toEqual(['starting', 'idle', 'working', 'idle']);
    await expect.poll(core.notices).toMatchObject([{ kind: 'done', text: 'Renamed it' }]);
  });

  test('allow, then deny with a reason', async ({ rig, core }) => {
    await start(core);
    await core.send('a', rig.model.script('first', [{ run: 'touch yes; exit 3', asks: true }, { text: 'Made' }]));
    expect((await core.wait('a', 'blocked')).requests).toMatchObject([
      { kind: 'approval', command: 'touch yes; exit 3' },
    ]);
    await core.answer('a', 'allow');
    await core.wait('a', 'idle');
    expect(existsSync(join(rig.shop, 'yes'))).toBe(true);
    expect((await core.rows('a'))[1]).toMatchObject({ tool: 'run', state: 'error', exitCode: 3 });

    await core.send('a', rig.model.script('second', [{ run: 'touch no', asks: true }]));
    await core.wait('a', 'blocked');
    const approval = async () => (await core.rows('a')).find(({ title }) => title === 'touch no')?.approval;
    await expect.poll(approval).toEqual({ state: 'waiting' });
    await core.answer('a', 'deny', { text: 'Leave that folder alone' });
    expect((await core.wait('a', 'idle')).requests).toEqual([]);
    expect(existsSync(join(rig.shop, 'no'))).toBe(false);
    expect(rig.model.lastRequest()).toContain('Leave that folder alone');
    expect(await approval()).toEqual({ state: 'denied', text: 'Leave that folder alone' });
  });

  test('allow for the session, and always in the workspace until that is revoked', async ({ rig, core }) => {
    const asks = (text, run) => rig.model.script(text, [{ run, asks: true }]);
    const { workspaceId } = await start(core);
    await core.send('a', asks('count', 'tee -a count < README.md'));
    await core.wait('a', 'blocked');
    await core.answer('a', 'allow', { scope: 'always' });
    await core.wait('a', 'idle');
    await core.turn('a', asks('count again', 'tee -a count < README.md'));
    expect(readFileSync(join(rig.shop, 'count'), 'utf8')).toBe('# Shop\n# Shop\n');

    const grant = { workspaceId, command: 'tee -a count < README.md' };
    expect(await core.call('grant.list')).toEqual([grant]);
    await core.call('grant.revoke', grant);
    await core.send('a', asks('count once more', grant.command));
    await core.wait('a', 'blocked');
    await core.answer('a', 'allow');
    await core.wait('a', 'idle');

    await core.send('a', asks('mode', 'git config shop.open yes'));
    await core.wait('a', 'blocked');
    // OpenCode would put its own allowance for the session above the user's deny rule.
    if (provider === 'opencode' && home === 'lived-in')
      return expect(core.answer('a', 'allow', { scope: 'session' })).rejects.toMatchObject({ code: 'unsupported' });
    await core.answer('a', 'allow', { scope: 'session' });
    await core.wait('a', 'idle');
    await core.turn('a', asks('mode again', 'git config shop.open yes'));
    expect((await core.lines('a')).at(-3)).toBe('run git config shop.open yes: ok');
    expect(existsSync(join(rig.shop, '.claude'))).toBe(false);
  });

  // ACP and pi have no way to ask a question.
  if (provider in QUESTIONS)
    test('question: offers its choices, and takes free text', async ({ rig, core }) => {
      const [settings, step] = QUESTIONS[provider];
      await start(core, settings);
      await core.send('a', rig.model.script('paint it', [step]));
      const [{ kind, questions }] = (await core.wait('a', 'blocked')).requests;
      expect({ kind, questions }).toMatchObject({
        kind: 'question',
        questions: [{ text: 'Which colour?', choices: [{ label: 'Red' }, { label: 'Blue' }] }],
      });
      await expect(core.answer('a', 'allow')).rejects.toMatchObject({ code: 'invalid' });
      await core.answer('a', 'allow', { answers: { [questions[0].id]: ['Mauve'] } });
      await core.wait('a', 'idle');
      expect(rig.model.lastRequest()).toContain('Mauve');
      expect((await core.rows('a')).flatMap(({ approval }) => approval ?? [])).toEqual([
        { state: 'allowed', text: 'Mauve' },
      ]);
    });

  test('steer: joins the running turn, or is refused where it cannot', async ({ rig, core }) => {
    const held = gate();
    const { can } = await start(core);
    await expect(core.send('a', 'x', { how: 'steer' })).rejects.toMatchObject({ code: 'not-working' });
    await core.send('a', rig.model.script('long task', [{ gate: held, read: join(rig.shop, 'README.md') }]));
    await Promise.all([held.reached, core.wait('a', 'working')]);
    const steering = core.send('a', rig.model.script('go left', [{ text: 'Went left' }]), { how: 'steer' });
    if (!can.steer) return expect(steering).rejects.toMatchObject({ code: 'unsupported' });

    await steering;
    await expect.poll(async () => (await core.get('a')).queued).toBe(0);
    if (provider === 'claude' && view === 'terminal') await core.shows('a', 'go left');
    held.open();
    await core.wait('a', 'idle');
    const rows = await core.rows('a');
    expect(outline(rows).filter((line) => /^(message|turn)/.test(line))).toEqual([
      'message long task',
      'message go left',
      'turn completed',
    ]);
    expect(rows.find(({ text }) => text === 'go left').receipt.state).toBe('delivered');
    expect(rig.model.lastRequest()).toContain('go left');
  });

  test('interrupt: pauses the queue, and a message sent "now" goes first', async ({ rig, core }) => {
    const [first, second] = [gate(), gate()];
    await start(core);
    await expect(core.call('agent.interrupt', { agent: 'a' })).rejects.toMatchObject({ code: 'not-working' });
    await core.send('a', rig.model.script('one', [{ text: 'Half midway there', midway: first }]));
    await core.send('a', rig.model.script('two', [{ text: 'Half midway there', midway: second }]));
    await core.send('a', rig.model.script('three', []));
    await first.reached;
    if (view === 'chat') await expect.poll(() => core.live('a')).toContain('Half');
    await core.call('agent.interrupt', { agent: 'a' });
    await expect
      .poll(() => core.get('a'))
      .toMatchObject({ status: 'idle', queued: 2, isQueuePaused: true, lastTurn: { outcome: 'interrupted' } });
    expect(await core.live('a')).toBe('');

    await core.call('agent.resume', { agent: 'a' });
    await second.reached;
    await core.send('a', rig.model.script('urgent', []), { how: 'now' });
    await core.wait('a', 'idle');
    expect(
      rig.model.requests
        .map(({ prompts }) =>
          prompts
            .join(' ')
            .match(/\b(one|two|three|urgent)\b/g)
            .at(-1),
        )
        .slice(-3),
    ).toEqual(['two', 'urgent', 'three']);
    expect((await core.rows('a')).flatMap(({ outcome }) => outcome ?? [])).toEqual([
      'interrupted',
      'interrupted',
      'completed',
      'completed',
    ]);
  });

  test.runIf(view === 'chat' && home === 'clean')(
    'a reply that is cut short stays, once, after a stop or a crash',
    async ({ rig, core }) => {
      const speak = async (word) => {
        await core.send('a', rig.model.script(`Say ${word}`, [{ text: `${word} midway never`, midway: gate() }]));
        await expect.poll(() => core.live('a')).toContain(`${word} midway`);
      };
      await start(core);
      await speak('one');
      await core.call('agent.stop', { agent: 'a' });
      await core.call('agent.resume', { agent: 'a' });
      await speak('two');
      kill([(await core.get('a')).pid]);
      await expect.poll(() => core.get('a')).toMatchObject({ status: 'asleep' });
      await core.call('agent.resume', { agent: 'a' });
      await core.turn('a', rig.model.script('Say three', [{ text: 'three' }]));
      const said = (await core.lines('a')).filter((line) => line.startsWith('said')).map((line) => line.trim());
      expect(said).toEqual(['said one midway', 'said two midway', 'said three']);
    },
  );

  // Claude does not stream a command's output.
  test.runIf(view === 'chat' && home === 'clean' && provider !== 'claude')(
    'a command that never finishes keeps the output that it showed',
    async ({ rig, core }) => {
      const run = 'while :; do echo step $((6 * 7)); sleep 0.1; done';
      await start(core, { mode: 'full', prompt: rig.model.script('Build', [{ run }]) });
      await expect.poll(() => core.live('a')).toContain('step 42');
      kill([(await core.get('a')).pid]);
      await expect.poll(() => core.get('a')).toMatchObject({ status: 'asleep' });
      const { seq, state, hasDetail } = (await core.rows('a')).find(({ tool }) => tool === 'run');
      expect({ state, hasDetail }).toEqual({ state: 'unsettled', hasDetail: true });
      expect((await core.call('transcript.detail', { agent: 'a', seq })).text).toContain('step 42');
    },
  );

  test('failure: is classified, and the next turn works', async ({ rig, core }) => {
    await start(core);
    const failed = await core.turn('a', rig.model.script('locked out', [{ status: 401 }]));
    expect(failed.lastTurn).toMatchObject({ outcome: 'failed', failure: { kind: 'auth' } });
    expect((await core.turn('a', rig.model.script('try again', []))).lastTurn.outcome).toBe('completed');
  });

  test('crash and resume: the turn fails, the queue is kept, and the same session goes on', async ({ rig, core }) => {
    await start(core);
    const { sessionId } = await core.turn('a', 'remember the walrus');
    await core.send('a', rig.model.script('risky', [{ run: 'touch never', asks: true }]));
    await core.send('a', 'afterwards');
    const { pid } = await core.wait('a', 'blocked');
    await expect.poll(() => core.lines('a')).toContain('run touch never: active');
    kill([pid]);
    await expect
      .poll(() => core.get('a'))
      .toMatchObject({
        status: 'asleep',
        queued: 1,
        requests: [],
        lastTurn: { outcome: 'failed', failure: { kind: 'crash' } },
      });
    expect(await core.lines('a')).toContain('run touch never: unsettled');

    await core.call('agent.resume', { agent: 'a' });
    expect(await core.wait('a', 'idle')).toMatchObject({ sessionId, lastTurn: { outcome: 'completed' } });
    expect(rig.model.lastRequest()).toMatch(/remember the walrus.*afterwards/);
    expect((await core.lines('a')).filter((line) => line.startsWith('message'))).toHaveLength(3);
    expect(existsSync(join(rig.shop, 'never'))).toBe(false);
  });

  test('attachments: an image and a file reach the model, and a missing one is refused', async ({ rig, core }) => {
    const [image, notes] = ['a pixel.png', 'notes.txt'].map((name) => join(rig.shop, name));
    writeFileSync(image, PIXEL, 'base64');
    writeFileSync(notes, 'Buy milk');
    await start(core);
    await expect(core.send('a', 'see', { attachments: [`${notes}.gone`] })).rejects.toThrow('it is not there');
    await core.send('a', 'see these', { attachments: [image, notes] });
    await core.wait('a', 'idle');
    expect(rig.model.lastRequest()).toMatch(/image\/(png|jpeg)/);
    expect(rig.model.lastRequest()).toContain('notes.txt');
    expect(await core.lines('a')).toEqual(['message see these', 'said ok', 'turn completed']);
  });
});
