// What tests of Claude's TUI have in common.
import { expect } from 'vitest';
import { gate } from './model/model.ts';

/** These choose the first and the last option of a dialog. Unlike an arrow, they do the same if they arrive twice. */
export const [HOME, END] = ['\x1b[H', '\x1b[F'];

export const numbered = (count, word = 'line') => Array.from({ length: count }, (_, n) => `${word} ${n}`).join('\n');

/** How often the model's last request holds this text in what the user said. */
export const timesReceived = (rig, text) => rig.model.requests.at(-1).prompts.join('\n').split(text).length - 1;

/** Scripts a prompt to which the model has said nothing yet. */
export function thinking(rig, text) {
  const held = gate();
  rig.model.script(text, [{ gate: held, text: 'Done.' }]);
  return held;
}

/** Types a prompt as the user does, and sends it once it shows. */
export async function typePrompt(core, agent, text) {
  await core.keys(agent, text);
  await expect.poll(async () => (await core.screen(agent)).split('\n').slice(-4).join('\n')).toContain(text);
  await core.keys(agent, '\r');
}

export const outcomes = async (core, agent) =>
  (await core.rows(agent)).flatMap(({ kind, outcome }) => (kind === 'turn' ? outcome : []));
