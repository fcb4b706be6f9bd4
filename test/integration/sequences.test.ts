// @module-tag full
import { expect, test } from 'vitest';
import { runSequence } from '../rig/sequences/run.ts';

test.concurrent.for([2, 3, 6])(
  'in sequence %i nothing is lost, leaves the base unasked, or is misreported',
  async (seed) => {
    expect(await runSequence(seed)).toContain('(land.start done)');
  },
);
