import { once } from 'node:events';
import { createRig, processesOf, readProc } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const megabytesOf = (pids, kind = 'Pss') =>
  sum(pids.map((pid) => Number(new RegExp(`^${kind}:\\s*(\\d+)`, 'm').exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0))) /
  1024;

export const cpuMsOf = (pids) =>
  sum(pids.flatMap((pid) => readProc(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 13).map(Number))) * 10;

/** Electron's processes and the keeper. Chromium's children overwrite their environment, so they are found by descent. */
export function appProcesses(rig) {
  const childrenOf = (pid) => readProc(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  const tree = (pid) => [pid, ...childrenOf(pid).flatMap(tree)];
  return [...new Set(processesOf(rig.home).flatMap(tree))].filter((pid) =>
    /^[^\0]*electron|keeper\.js/.test(readProc(pid, 'cmdline')),
  );
}

export async function withRig(work) {
  const rig = await createRig();
  try {
    return await work(rig);
  } finally {
    rig.dispose();
  }
}

export const withHost = (work) =>
  withRig(async (rig) => {
    await once(rig.spawn('host').stdout, 'data');
    await rig.muster('add', rig.home, '--trust');
    return work(rig, callerOf(rig));
  });

export const median = (values) => percentile(values, 0.5);

/** The measures take turns, so that a slow spell of the machine falls on all. Gives each one's median, figure by figure. */
export async function inTurns(measures, rounds = 5) {
  const results = measures.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, measure] of measures.entries()) results[index].push(await measure());
  return results.map((all) =>
    Object.fromEntries(Object.keys(all[0]).map((figure) => [figure, median(all.map((one) => one[figure]))])),
  );
}
