import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** Calls the running host over its socket, without the cost of starting the command each time. */
export function callerOf(rig) {
  return (name, input = {}) =>
    new Promise((resolve, reject) => {
      const socket = connect(join(rig.env.MUSTER_HOME, 'run/host.sock'));
      const gone = () => reject(Object.assign(new Error('The host is gone.'), { code: 'no-host' }));
      socket.once('close', gone).write(`${JSON.stringify({ id: 1, request: { type: 'call', name, input } })}\n`);
      createInterface({ input: socket })
        .on('error', gone)
        .once('line', (line) => {
          const { value, error } = JSON.parse(line).reply;
          if (error) reject(Object.assign(new Error(error.message), error));
          else resolve(value);
          socket.destroy();
        });
    });
}
