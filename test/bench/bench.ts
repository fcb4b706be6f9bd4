// `npm run bench [MEASURE…]`: Muster against a baseline, in one run. It fails if a target is missed.
import { measureOpening, measureStreaming, measureTyping } from './chat.ts';
import { measureDisk, measureFill, measureRadar, measureRemoval } from './growth.ts';
import { measureSearch, measureTail } from './history.ts';
import { measureAgentScale, measureLaunch, measureRoster } from './launch.ts';
import { measureMesh } from './mesh.ts';
import { measureMessages } from './messages.ts';
import { measureIdle, measureMemory, measureNotice, measureSwitch } from './quiet.ts';
import { measureDiff, measureRepository } from './repository.ts';
import { measureEcho, measureFlood, measureHidden, measureInterrupt, measureVisible } from './terminals.ts';
import { measureChecking, measureVerdict } from './verdicts.ts';

/** The flood is last, because a machine is slow for a while after one. */
const MEASURES = {
  echo: measureEcho,
  launch: measureLaunch,
  roster: measureRoster,
  switch: measureSwitch,
  notice: measureNotice,
  hidden: measureHidden,
  visible: measureVisible,
  interrupt: measureInterrupt,
  memory: measureMemory,
  idle: measureIdle,
  agents: measureAgentScale,
  opening: measureOpening,
  streaming: measureStreaming,
  typing: measureTyping,
  repository: measureRepository,
  diff: measureDiff,
  verdict: measureVerdict,
  checking: measureChecking,
  messages: measureMessages,
  mesh: measureMesh,
  search: measureSearch,
  tail: measureTail,
  removal: measureRemoval,
  disk: measureDisk,
  radar: measureRadar,
  fill: measureFill,
  flood: measureFlood,
};
const FIGURES = {
  idleEcho: ['Echo p95, idle (ms)', 1.5],
  launch: ['Launch to a live terminal (ms)', 1.5],
  roster: ["Launch to the roster, 50 agents and 1,000,000 rows, against plain's empty window (ms)", 1.25],
  tab: ["Switching to a full terminal, against plain's launch (ms)", 0.1],
  notice: ["Turn end to notification p95, against plain's launch (ms)", 0.5],
  hidden: ['32 MB through a hidden terminal, against tmux (ms)', 1],
  visible: ['32 MB through a visible terminal (ms)', 1],
  interrupt: ['Ctrl+C in a flood, against idle echo p95 (ms)', 10],
  memory12: ['12 full terminals (MB PSS)', 0.75],
  memory50: ['50 full terminals, against 12 (MB PSS)', 1.3],
  idleCpu: ['50 idle agents: CPU (% of a core)', 0.5],
  idleStarts: ['50 idle agents: processes that started another in a minute', 0],
  idleWrites: ['50 idle agents: bytes written in a minute', 0],
  agentsTime: ['Launch with 100 agents and 1,000,000 rows, against a tenth (ms)', 10],
  agentsMemory: ['The same (MB PSS)', 10],
  opening: ['Opening 100,000 rows, against 100 (ms)', 1.5],
  streamingHost: ["The host's CPU for a streamed reply of 40,000 characters, against 4,000 (ms)", 12],
  streamingPage: ["The page's CPU for the same (ms)", 12],
  typing: ['Key to frame p95 in the composer, 12 agents streaming, against none (ms)', 2],
  checkpoint: ['A checkpoint in 20,000 files, against git status (ms)', 3],
  radar: ['The radar for one of 12 worktrees, against git status (ms)', 10],
  verdict: ["Turn end to verdict in 20,000 files, less the check's own time, against the limit (ms)", 1],
  checkingEcho: ['Echo p95 while a check fills both cores, against plain at rest (ms)', 1.5],
  verdictStarts: ['12 ready agents at rest: processes that started another in 30 s', 0],
  diffTask: ['Longest task while a 10,000-line diff opens, against the limit (ms)', 1],
  diffTime: ['Opening a 10,000-line diff, against 1,000 (ms)', 10],
  diffMemory: ['With that diff open (MB PSS)', 1.5],
  messageMs: ['Time per message of 10,000 among 50 agents, against 1,000 (ms)', 1.25],
  presence: ['Presence sent by each of 20 hosts, against each of 5 (B/s)', 1.25],
  meshMessage: ['A message between two of 20 hosts p95, against bare JetStream (ms)', 5],
  search: ['The slowest of five searches in 1 GB, against the fastest grep -r (ms)', 0.05],
  indexingEcho: ['Echo p95 while indexing, against idle (ms)', 2],
  tail: ['The tail of a 1 GB session, against 1 MB (ms)', 2],
  tailMemory: ["The same, the reader's peak memory (MB)", 1.5],
  removalPause: ["The host's longest pause while a worktree of 900 MB is removed, against the limit (ms)", 1],
  removalTime: ['Until the removal returns, against 90 MB (ms)', 2],
  diskPause: ["The host's longest pause while a worktree of 900 MB is measured, against the limit (ms)", 1],
  diskCpu: ["The host's CPU for that, against 90 MB (ms)", 12],
  radarCpu: ['CPU of the radar for 50 worktrees that each share files with two, against 5 (ms)', 12],
  radarWorstCpu: ['The same where all change one line (ms)', 12],
  radarStarts: ['Git processes for that', 12],
  radarAtOnce: ['The most of those at once', 2],
  fillFew: ["The keeper's peak while 4 terminals fill, against its settled size (MB PSS)", 2],
  fillMany: ['The same for 38 terminals (MB PSS)', 2],
  fillEcho: ['Echo p95 while 38 fill, against 4 (ms)', 10],
  floodEcho: ['Echo p95, 12 hidden terminals flooding (ms)', 0.02],
  floodMemory: ['Memory in the flood (MB PSS)', 1],
};

const rounded = (number) => Number(number.toPrecision(3));

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES)) {
  const [baseline, measured] = await MEASURES[name]();
  for (const [figure, value] of Object.entries(measured)) {
    const [label, target] = FIGURES[figure];
    const ratio = value / baseline[figure];
    const verdict = ratio <= target ? 'met' : 'MISSED';
    console.log(
      `${label}: ${rounded(value)} / ${rounded(baseline[figure])} = ${rounded(ratio)}, at most ${target}: ${verdict}`,
    );
    if (ratio > target) process.exitCode = 1;
  }
}
