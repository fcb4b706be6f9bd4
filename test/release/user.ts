// What the user does while the released home is made, in few words.
import { setTimeout as delay } from 'node:timers/promises';
import { callerOf } from '../rig/socket.ts';

const POLL_MS = 50;
const TIMEOUT_MS = 60_000;

/** Asks again until the answer is truthy, and returns it. For what `muster wait` cannot wait for. */
export async function until(ask) {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await delay(POLL_MS)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`Gave up waiting for ${ask}`);
}

export function userOf(rig) {
  const user = {
    /** For what only the window offers. */
    call: callerOf(rig),

    start: (name, provider, ...flags) => rig.muster('start', name, '--provider', provider, '--cwd', rig.shop, ...flags),

    /** Waits for the end of the turn, and for its checkpoint, which `diff` waits for. */
    async settled(name) {
      const agent = await rig.muster('wait', name, '--timeout', `${TIMEOUT_MS / 1000}`);
      if (agent.status !== 'idle' || agent.lastTurn?.outcome !== 'completed')
        throw new Error(`The turn of ${name} did not complete: ${JSON.stringify(agent)}`);
      await rig.muster('diff', name, '--stat');
      return agent;
    },

    /** Sends a message, to which the model answers with these steps. */
    async turn(name, text, ...steps) {
      await rig.muster('send', name, rig.model.script(text, steps));
      return user.settled(name);
    },
  };
  return user;
}
