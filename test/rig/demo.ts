// `npm run demo`: the app on a sample repository, with the real CLIs and the scripted model. All of it is thrown away.

import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createDemoRig, startDemoAgents } from './demo-rig.ts';

const rig = await createDemoRig();
const interrupted = once(process, 'SIGINT');
try {
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster();
  const quit = once(connect(join(rig.env.MUSTER_HOME, 'run', 'host.sock')).resume(), 'close').catch(() => {});
  await startDemoAgents(rig);
  console.log('Two agents are at work on the roster. Quit Muster, or press Ctrl+C, to end the demo.');
  await Promise.race([quit, interrupted]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
await rig.run(['quit', '--stop-agents']);
rig.dispose();
