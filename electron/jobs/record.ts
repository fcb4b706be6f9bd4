import type { Job } from '../../shared/contract/jobs/schemas';
import type { RuntimeRecord } from '../keeper/client/runtime';
import type { Environment } from '../platform/spawn';

/** What the runner is started with. */
export interface RunnerSpec {
  argv: string[];
  cwd: string;
  env: Environment;
  logPath: string;
  limitMs: number;
}

/** The one line that the runner prints. */
export interface RunnerResult {
  state: Exclude<Job['state'], 'running'>;
  exitCode?: number;
  /** Why it failed, where its output cannot tell. */
  cause?: string;
}

/** Its JSON is a stored format. */
export interface JobRecord extends Job {
  /** Checks with the same key have the same result. */
  checkKey?: string;
  /** For as long as it runs. */
  runtime?: RuntimeRecord;
  /** How it ends, once that is known. Its processes may not all be gone yet. */
  ending?: RunnerResult;
}

export const toJob = ({ checkKey: _key, runtime: _runtime, ending: _ending, ...job }: JobRecord): Job => job;
