// The rig as tests use it, made cheaper in ways that the bench, the soak and the demo must not be.
import { join } from 'node:path';
import { runInProcess } from './in-process-command.ts';
import { checkout, createRig } from './rig.ts';
import { WAIT_MS } from './waiting.ts';

/** These change only how much CPU a start takes. */
const SHORT_LIVED_PROGRAMS = {
  NODE_COMPILE_CACHE: join(checkout, 'node_modules/.cache/node'),
  // Claude Code and OpenCode run on Bun. They end before its optimizing compiler or a collection would pay off.
  BUN_JSC_useDFGJIT: '0',
  BUN_JSC_useConcurrentGC: '0',
  BUN_JSC_numberOfGCMarkers: '1',
  BUN_JSC_smallHeapSize: `${256 * 2 ** 20}`,
  BUN_JSC_largeHeapSize: `${512 * 2 ** 20}`,
};

/** Makes the host fail any call whose result does not match its schema, and any write that it could not read back. */
const CHECK_OUTPUTS = { MUSTER_CHECK_OUTPUTS: '1' };

/** The deadlines that can be set are as long as a test's own waits. A peer is offline after almost two heartbeats. */
const DEADLINES = {
  MUSTER_LAUNCH_DEADLINE: `${WAIT_MS / 1000}`,
  MUSTER_TOOL_WAIT: `${WAIT_MS / 1000}`,
  MUSTER_HEARTBEAT: `${WAIT_MS / 2000}`,
};

export const createTestRig = (env = {}, parent = undefined) =>
  createRig({ env: { ...SHORT_LIVED_PROGRAMS, ...CHECK_OUTPUTS, ...DEADLINES, ...env }, runInProcess, parent });
