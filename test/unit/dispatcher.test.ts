import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { DEVICE, USER } from '../../electron/core/api.ts';
import { NeedsApproval } from '../../electron/core/approval.ts';
import { Dispatcher } from '../../electron/core/dispatcher.ts';
import { EventBus } from '../../electron/core/events.ts';
import { Lifetime } from '../../electron/core/lifetime.ts';
import { agentHandlers } from '../../electron/features/mesh/remote/agent-handlers.ts';
import { annotationHandlers } from '../../electron/features/mesh/remote/annotation-handlers.ts';
import { bringHandler } from '../../electron/features/mesh/remote/bring.ts';
import { reviewHandlers } from '../../electron/features/mesh/remote/review-handlers.ts';
import { remoteAccessOf } from '../../shared/contract/access.ts';
import { command } from '../../shared/contract/command.ts';
import { MusterError } from '../../shared/contract/errors.ts';
import { emptySnapshot, snapshotSchema } from '../../shared/contract/snapshot.ts';
import { test as testWithCore } from '../rig/core.ts';
import { openStore } from './agent-layer.ts';
import { declaredCommands } from './declarations.ts';

const AGENT = { kind: 'agent', agentId: 'a' };
const PEER = { kind: 'peer', peer: 'b' };

const echo = (name, access) =>
  command(name, { input: z.strictObject({ text: z.string().default('hi') }), output: z.string(), access });

function setUp({ recovery = Promise.resolve(), checksOutputs = true } = {}) {
  const log = vi.fn();
  const lifetime = new Lifetime(log);
  const commands = new Dispatcher(lifetime, log, { agentTimeoutMs: 60_000, checksOutputs });
  lifetime.start(() => recovery);
  const outcome = (...call) => commands.call(...call).catch(({ code, message }) => code ?? message);
  return { log, lifetime, commands, outcome };
}

test('a command is handled once, and its input is parsed first', async () => {
  const { commands, outcome } = setUp();
  commands.handle(echo('echo'), ({ text }) => text);
  expect(() => commands.handle(echo('echo'), () => '')).toThrow('The command echo is handled twice.');
  expect(await outcome('echo', {}, USER)).toBe('hi');
  expect(await outcome('echo', { text: 1 }, USER)).toBe('invalid');
  expect(await outcome('toString', {}, USER)).toBe('unsupported');
});

test('a device may call only what is declared, and agents and peers nothing until their checks are set', async () => {
  const { commands, outcome } = setUp();
  const access = { agent: 'any', peer: 'any', device: ({ text }) => text === 'hi' };
  for (const declared of [echo('private'), echo('open', access)]) commands.handle(declared, ({ text }) => text);
  expect(await outcome('private', { wrong: true }, DEVICE)).toBe('unsupported');
  expect(await outcome('open', { text: 'other' }, DEVICE)).toBe('unsupported');
  expect(await outcome('open', {}, DEVICE)).toBe('hi');
  expect([await outcome('open', {}, AGENT), await outcome('open', {}, PEER)]).toEqual(['forbidden', 'forbidden']);
});

test('only an immediate command runs before recovery, and the others run after the start-up tasks', async () => {
  const recovery = Promise.withResolvers();
  const { commands, lifetime } = setUp({ recovery: recovery.promise });
  const order = [];
  lifetime.afterRecovery(() => order.push('task'));
  for (const declared of [echo('late'), echo('early', { immediate: true })])
    commands.handle(declared, () => `${order.push(declared.name)}`);
  const late = commands.call('late', {}, USER);
  await commands.call('early', {}, USER);
  recovery.resolve();
  await late;
  expect(order).toEqual(['early', 'task', 'late']);
});

test('a call that needs approval is checked and run again once the user has allowed it', async () => {
  const { commands } = setUp();
  const request = { title: 'Wants to echo', summary: 'hi', subject: 'echo' };
  const policy = { check: vi.fn(), requestApproval: vi.fn(async () => ({ id: 'allowed' })) };
  commands.setAgentPolicy(policy);
  commands.handle(
    echo('echo', { agent: 'any' }),
    (_, { approval }) => approval?.id ?? Promise.reject(new NeedsApproval(request)),
  );
  expect(await commands.call('echo', {}, AGENT)).toBe('allowed');
  expect(policy.check).toHaveBeenCalledTimes(2);
  expect(policy.requestApproval).toHaveBeenCalledExactlyOnceWith(
    { name: 'echo', input: {} },
    expect.objectContaining(AGENT),
    request,
  );
});

test('a result that does not match its schema fails the call and is logged, but only when that is asked for', async () => {
  const [checking, trusting] = [setUp(), setUp({ checksOutputs: false })];
  for (const { commands } of [checking, trusting]) commands.handle(echo('echo'), () => 1);
  expect(await checking.outcome('echo', {}, USER)).toMatch(/^The result of echo does not match its schema/);
  expect(checking.log).toHaveBeenCalledOnce();
  expect(await trusting.outcome('echo', {}, USER)).toBe(1);
});

test('closing runs every clean-up, the last first, and later calls fail', async () => {
  const { commands, lifetime, outcome } = setUp();
  const order = [];
  commands.handle(echo('echo'), ({ text }) => text);
  for (const name of ['first', 'last']) lifetime.onClose(() => order.push(name));
  await lifetime.close();
  expect([order, await outcome('echo', {}, USER)]).toEqual([['last', 'first'], 'no-host']);
});

test('background work never rejects, and only an unexpected failure of an open host is logged', async () => {
  const { lifetime, log } = setUp();
  const bug = new Error('A bug');
  await lifetime.inBackground(Promise.reject(new MusterError('offline', 'The peer is offline.')));
  await lifetime.inBackground(Promise.reject(bug));
  await lifetime.close();
  await lifetime.inBackground(Promise.reject(new Error('The database is closed')));
  expect(log).toHaveBeenCalledExactlyOnceWith(expect.any(String), bug);
});

test("features get only this host's events, clients get all, and a listener that throws stops no other", () => {
  const log = vi.fn();
  const events = new EventBus(openStore().db, log);
  const got = [];
  events.on(['paused'], () => JSON.parse(''));
  events.on(['paused', 'mesh'], ({ type }) => got.push(`feature ${type}`));
  events.onClientEvent(({ type }) => got.push(`client ${type}`));
  events.publish({ type: 'paused' });
  events.publishToClients({ type: 'mesh' });
  events.publish({ type: 'standings', race: 'totals' });
  events.close();
  events.publish({ type: 'paused' });
  expect(got).toEqual(['feature paused', 'client paused', 'client mesh', 'client standings']);
  expect(log).toHaveBeenCalledOnce();
});

testWithCore('the host handles every declared command, and fills every part of the snapshot', async ({ core }) => {
  const snapshot = await core.call('host.snapshot');
  expect(Object.keys(snapshot.access).sort()).toEqual(declaredCommands.map(({ name }) => name));
  expect(Object.keys(snapshot)).toEqual(expect.arrayContaining(Object.keys(emptySnapshot())));
  expect(snapshotSchema.safeParse(emptySnapshot()).error).toBeUndefined();
  expect(snapshot.access['agent.interrupt']).toEqual({ device: true, remote: 'send' });
});

test("the mesh handles the commands that say they work for another host's agent, and no others", () => {
  const namesOf = (isWanted) => declaredCommands.filter(isWanted).map(({ name }) => name);
  const handled = [agentHandlers, annotationHandlers, reviewHandlers, bringHandler].flatMap((make) =>
    Object.keys(make({})),
  );
  expect(handled).toEqual(expect.arrayContaining(namesOf(({ access, input }) => access.remote && input.shape.agent)));
  expect(namesOf(({ access }) => remoteAccessOf(access))).toEqual(expect.arrayContaining(handled));
});
