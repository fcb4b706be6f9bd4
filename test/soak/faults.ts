import { withRig } from '../bench/measure.ts';
import { startDesktop } from '../rig/desktop.ts';
import { runFaults } from '../rig/faults.ts';

const SETUPS = [
  ...['claude', 'codex'].flatMap((provider) => ['terminal', 'chat'].map((view) => ({ provider, view }))),
  { provider: 'opencode', view: 'chat' },
];

export const soakFaults = ({ rounds, seed, faults }) =>
  withRig(async (rig) => {
    rig.shop = rig.repository();
    const desktop = await startDesktop(rig);
    const onRound = (round, fault) => {
      desktop.dismissNotifications();
      console.log(`Round ${round + 1} of ${rounds} passed after ${Math.round(performance.now() / 1000)} s: ${fault}`);
    };
    await runFaults(rig, {
      rounds: Number(rounds),
      seed: Number(seed),
      faults: faults?.split(','),
      setups: SETUPS,
      onRound,
    });
  });
