// The host without a window. `muster host` starts it, and learns over the IPC channel whether it has started.
import { errorData, MusterError, type Reply } from '../../shared/contract/errors';
import { openLog } from '../platform/log';
import { dataHome } from '../platform/paths';
import { openHost } from './open';

const home = dataHome();
const report = (reply: Reply<null>, then?: () => void): unknown => process.send?.(reply, undefined, undefined, then);

try {
  const opened = await openHost({ home, onOtherHost: async () => false, onClosed: () => process.exit(0) });
  if (!opened) throw new MusterError('host-running', `A Muster host is already running for ${home}.`);
  const log = openLog(home, 'host');
  process.on('uncaughtException', (error) => log('Uncaught', error));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, opened.close);
  // In the foreground the host lasts as long as the command, however that ends.
  if (process.argv.includes('--foreground')) process.on('disconnect', opened.close);
  report({ value: null }, () => {});
} catch (error) {
  report({ error: errorData(error) }, () => process.exit(1));
}
