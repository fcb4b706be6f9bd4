// The rig's own agents, and the means to stop a command half-way.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, isAlive, kill, running } from './rig.ts';
import { eventually } from './waiting.ts';

/** The preferences that add the providers `scripted` (scripted-agent.mjs) and `light` (light-agent.mjs). */
export const SCRIPTED = {
  acpAgents: ['scripted', 'light'].map((id) => ({ id, command: `node ${join(checkout, `test/rig/${id}-agent.mjs`)}` })),
};

/** Starts a light agent on a core or a mesh host. A `provider` in the settings starts that real CLI's chat instead. */
export async function startLight(core, name, settings = {}) {
  await core.call('preferences.set', SCRIPTED);
  return core.start(name, 'light', { view: 'chat', ...settings });
}

/** The lines of a prompt that have the scripted agent edit these files. */
export const edits = (files) =>
  Object.entries(files)
    .map(([path, text]) => `write ${path} ${JSON.stringify(text)}`)
    .join('\n');

/** The prompts that scripted agents have received in a folder. */
export function promptsIn(rig, folder) {
  const lines = existsSync(join(rig.home, 'prompts')) ? rig.read('prompts').trim().split('\n') : [];
  return lines.map((line) => JSON.parse(line)).flatMap(({ cwd, text }) => (cwd === folder ? text : []));
}

/** `command` is shell that waits until `open` is called. */
export function shellGate(rig, name = 'gate') {
  return {
    command: `touch ~/${name}.reached; until test -e ~/${name}.open; do sleep 0.02; done`,
    reached: () => eventually(() => rig.read(`${name}.reached`)),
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
