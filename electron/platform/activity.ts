// Tells a process that is slow because the machine is busy from one that hangs.
import { namesIn } from './file-tail';
import { hasProcFs, ps, recentProcesses, statFields, treeMembers } from './processes';

/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10;
/** Even a process that never gets the CPU, or waits on a dead disk, uses up its time at this rate. */
const SLOWEST_RATE = 1 / 50;
/** An idle runtime's timers use less of a core than this. */
const IDLE_SHARE = 0.05;

interface Activity {
  /** With that of the children that have ended. */
  cpuMs: number;
  /** A thread is running, or is waiting for the CPU or the disk. */
  isRunnable: boolean;
}

/** What a tree of processes did since the sample before. */
export interface Sample {
  elapsedMs: number;
  /** The part of that time in which the machine did not keep it waiting. */
  ownMs: number;
  /** It used the CPU, or wanted to. */
  isActive: boolean;
}

function fromProcFs(pids: number[]): Activity {
  const ticks = pids.flatMap((pid) => statFields(`${pid}`).slice(11, 15));
  const isRunnable = (pid: number): boolean =>
    namesIn(`/proc/${pid}/task`).some((thread) => /^[RD]$/.test(statFields(`${pid}/task/${thread}`)[0] ?? ''));
  return { cpuMs: ticks.reduce((sum, each) => sum + Number(each), 0) * TICK_MS, isRunnable: pids.some(isRunnable) };
}

function fromPs(pids: number[]): Activity {
  const rows = [...ps('-S', '-p', pids.join(), '-o', 'stat=,time=').matchAll(/^\s*(\S+)\s+([\d:.]+)/gm)];
  const seconds = rows.map(([, , time = '']) => time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0));
  return {
    cpuMs: seconds.reduce((sum, each) => sum + each, 0) * 1000,
    isRunnable: rows.some(([, state = '']) => /^[RUD]/.test(state)),
  };
}

function activityOf(roots: number[]): Activity {
  const listed = roots.length > 0 ? recentProcesses() : [];
  const members = treeMembers({ roots: listed.filter(({ pid }) => roots.includes(pid)) }, listed);
  const pids = [...new Set([...roots, ...members.map(({ pid }) => pid)])];
  if (pids.length === 0) return { cpuMs: 0, isRunnable: false };
  return hasProcFs ? fromProcFs(pids) : fromPs(pids);
}

/** While processes want the CPU, only what they get of it counts. So does no time in which the sampler itself was late. */
export function sampleOf(before: Activity | undefined, now: Activity, elapsedMs: number, everyMs: number): Sample {
  const cpuMs = Math.max(0, now.cpuMs - (before ?? now).cpuMs);
  const ownMs = Math.max(now.isRunnable ? cpuMs : everyMs, everyMs * SLOWEST_RATE);
  return { elapsedMs, ownMs: Math.min(ownMs, elapsedMs), isActive: now.isRunnable || cpuMs > elapsedMs * IDLE_SHARE };
}

/** Samples these processes and their descendants, often enough to judge a limit of `limitMs`. Returns its end. */
export function sampleActivity(roots: () => number[], limitMs: number, onSample: (sample: Sample) => void): () => void {
  const everyMs = Math.min(Math.max(limitMs / 30, 100), 10_000);
  let before: Activity | undefined;
  let lastAt = performance.now();
  const timer = setInterval(() => {
    const [now, at] = [activityOf(roots()), performance.now()];
    const sample = sampleOf(before, now, at - lastAt, everyMs);
    [before, lastAt] = [now, at];
    onSample(sample);
  }, everyMs).unref();
  return () => clearInterval(timer);
}
