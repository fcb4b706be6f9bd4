import type { Job } from '../../shared/contract/jobs/schemas';
import { jobTitle } from '../../shared/format/work-wording';

/** Given by a caller that waits for a job: `signal` stops the job, and `onJob` is called when it starts or is queued. */
export interface JobWatcher {
  signal?: AbortSignal;
  onJob?(job: Job): void;
  /** Another job has the folder that this one needs. */
  onWait?(job: Job): void;
  /** The user is waiting, so it goes ahead of background work. */
  isUrgent?: boolean;
  /** The user has neither asked for the job nor agreed that it may run without a sandbox. */
  needsSandbox?(): boolean;
}

/** How a running operation is cancelled, and how it says what it is doing. */
export interface OperationProgress {
  signal: AbortSignal;
  progress(text: string, job?: Job): void;
}

/** Shows each job as the operation's progress. */
export const watcherOf = ({ signal, progress }: OperationProgress): JobWatcher => ({
  signal,
  isUrgent: true,
  onJob: (job) => progress(job.kind === 'check' ? 'Checking the merged result' : `Running the ${jobTitle(job)}`, job),
  onWait: (job) => progress(`Waiting for another ${jobTitle(job)}`),
});
