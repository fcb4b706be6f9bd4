// The scripted agent, and the means to stop a command half-way.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './faults.ts';
import { checkout, isAlive, kill, running } from './rig.ts';

export const SCRIPTED = {
  acpAgents: [{ id: 'scripted', command: `node ${join(checkout, 'test/rig/scripted-agent.mjs')}` }],
};

/** The lines of a prompt that have the scripted agent edit these files. */
export const edits = (files) =>
  Object.entries(files)
    .map(([path, text]) => `write ${path} ${JSON.stringify(text)}`)
    .join('\n');

/** The prompts that scripted agents have received in a folder. */
export function heard(rig, folder) {
  const lines = existsSync(join(rig.home, 'heard')) ? rig.read('heard').trim().split('\n') : [];
  return lines.map((line) => JSON.parse(line)).flatMap(({ cwd, text }) => (cwd === folder ? text : []));
}

/** `command` is shell that waits until `open` is called. */
export function shellGate(rig, name = 'gate') {
  return {
    command: `touch ~/${name}.reached; until test -e ~/${name}.open; do sleep 0.02; done`,
    reached: () => eventually(() => rig.read(`${name}.reached`), 30_000),
    open: () => rig.write(`${name}.open`, ''),
  };
}

/** Kills the host's process, and starts another. */
export async function killHost(rig) {
  const pids = running(rig, 'host.js');
  if (pids.length !== 1) throw new Error(`${pids.length} hosts are running.`);
  kill(pids);
  await eventually(() => {
    if (pids.some(isAlive)) throw new Error('The host is alive.');
  });
  await rig.muster('ps');
}
