import { expect, test, vi } from 'vitest';
import { Runs } from '../../electron/features/runs/runs.ts';
import { openAgents } from './agent-layer.ts';

test('an agent is a run from the moment that it is added, but not once it is restored from its archive', async () => {
  const added = Promise.withResolvers();
  const unattended = {
    start({ id }, initialize) {
      const agent = addIdle(id);
      initialize(agent);
      added.resolve(agent);
      // Its launch never finishes.
      return new Promise(() => {});
    },
  };
  const define = (agents) => ({ runs: new Runs({ agents, unattended, notifications: { setMuted: () => {} } }) });
  const { runs, roster, launcher, addIdle } = openAgents({ define });
  void runs.run({ id: 'a', prompt: 'Count', timeoutSeconds: 3600, elapsedSeconds: 0 });
  const agent = await added.promise;
  expect(runs.isRun(agent)).toBe(true);

  await roster.remove(agent, { archive: { id: 'a', at: 1 } });
  expect(runs.isRun(launcher.restore(roster.archived.get('a').record))).toBe(false);
});

test('a run that is given the id of another agent is refused, and does not erase that agent', async () => {
  const removal = { remove: vi.fn() };
  const unattended = { start: ({ id }) => Promise.reject(new Error(`${id} was started`)) };
  const define = (agents) => ({ runs: new Runs({ agents, unattended, removal, lifetime: {} }) });
  const { runs, addIdle } = openAgents({ define });
  addIdle('a');
  const [{ reason }] = await Promise.allSettled([
    runs.run({ id: 'a', prompt: 'Count', timeoutSeconds: 3600, elapsedSeconds: 0 }),
  ]);
  expect([reason.code, removal.remove.mock.calls]).toEqual(['in-use', []]);
});
