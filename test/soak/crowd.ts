// Fifty real OpenCode agents started together, each in a worktree, on a home where OpenCode has never run.
import { deepStrictEqual } from 'node:assert';
import { loadavg } from 'node:os';
import { median, withHost } from '../bench/measure.ts';

export const soakCrowd = ({ crowd }) =>
  withHost(async (rig, call) => {
    const cwd = rig.repository();
    await call('workspace.add', { path: cwd, trust: true });
    const [started, loadBefore] = [performance.now(), loadavg()[0]];
    let mostLoad = 0;
    const doTurn = async (agent) => {
      const prompt = rig.model.script(`Task of ${agent}.`, [{ text: `Answer of ${agent}.` }]);
      await call('agent.start', { name: agent, provider: 'opencode', cwd, worktree: {}, prompt });
      const { lastTurn } = await call('agent.wait', { agent });
      mostLoad = Math.max(mostLoad, loadavg()[0]);
      deepStrictEqual([lastTurn?.outcome, lastTurn?.summary], ['completed', `Answer of ${agent}.`]);
      return Math.round((performance.now() - started) / 1000);
    };
    const results = await Promise.allSettled(Array.from({ length: Number(crowd) }, (_, index) => doTurn(`a${index}`)));
    const seconds = results.flatMap(({ value }) => value ?? []);
    console.log(
      `crowd: ${seconds.length} of ${crowd} did their turn. First after ${Math.min(...seconds)} s, median ${median(seconds)} s,`,
      `last ${Math.max(...seconds)} s. Load ${loadBefore.toFixed(1)} before, at most ${mostLoad.toFixed(1)}.`,
    );
    deepStrictEqual(
      results.flatMap(({ reason }) => reason?.message ?? []),
      [],
    );
  });
