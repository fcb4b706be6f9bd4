// `npm run soak [-- faults|load|churn|sequences|crowd] [--rounds N] [--seed N] [--faults A,B] [--minutes N] [--agents N]
// [--sequences N] [--shrink] [--crowd N]`
import { parseArgs } from 'node:util';
import { soakChurn } from './churn.ts';
import { soakCrowd } from './crowd.ts';
import { soakFaults } from './faults.ts';
import { soakLoad } from './load.ts';
import { soakSequences } from './sequences.ts';

const PARTS = { faults: soakFaults, load: soakLoad, churn: soakChurn, sequences: soakSequences, crowd: soakCrowd };
const text = (value) => ({ type: 'string', default: value });
const options = {
  rounds: text('200'),
  seed: text('1'),
  minutes: text('30'),
  agents: text('10000'),
  sequences: text('500'),
  crowd: text('50'),
  shrink: { type: 'boolean' },
  faults: { type: 'string' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });

for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[part](values);
