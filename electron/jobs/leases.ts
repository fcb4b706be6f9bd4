import { isInside } from '../platform/real-paths';

export interface Lease {
  readonly keys: string[];
  /** What it is for, to follow "Waiting for". */
  readonly purpose: string;
  /** Resolves once every earlier lease on one of its keys has been released. */
  readonly granted: Promise<void>;
  extend(key: string): void;
  release(): void;
}

/**
 * Gives each checkout one writer at a time, in the order asked. A key is a checkout's folder, or names something else
 * that takes one writer. All of a lease's keys are asked for at once, so no two holders can wait for each other.
 */
export class Leases {
  private readonly queue = new Map<Lease, () => void>();
  private readonly onChange: (keys: string[]) => void;

  constructor(onChange: (keys: string[]) => void) {
    this.onChange = onChange;
  }

  request(keys: string[], purpose: string): Lease {
    const { promise: granted, resolve } = Promise.withResolvers<void>();
    const lease: Lease = {
      keys: [...keys],
      purpose,
      granted,
      extend: (key) => {
        if (!lease.keys.includes(key)) lease.keys.push(key);
      },
      release: () => {
        if (this.queue.delete(lease)) this.changed(lease.keys);
      },
    };
    this.queue.set(lease, resolve);
    this.changed(keys);
    return lease;
  }

  /** `signal` gives up the wait. */
  async hold<Result>(
    keys: string[],
    purpose: string,
    work: () => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    const lease = this.request(keys, purpose);
    try {
      await unlessAborted(lease.granted, signal);
      return await work();
    } finally {
      lease.release();
    }
  }

  /** The first lease, granted or not, on the checkout that a folder is in. */
  over(folder: string): Lease | undefined {
    return this.queue.keys().find(({ keys }) => keys.some((key) => folder.startsWith(key) && isInside(key, folder)));
  }

  /** The lease that this one waits for. */
  before(lease: Lease): Lease | undefined {
    const first = this.queue.keys().find(({ keys }) => keys.some((key) => lease.keys.includes(key)));
    return first === lease ? undefined : first;
  }

  private changed(keys: string[]): void {
    for (const [lease, grant] of this.queue) if (!this.before(lease)) grant();
    this.onChange(keys);
  }
}

export async function unlessAborted<Result>(waiting: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  signal?.throwIfAborted();
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const abort = (): void => reject(signal?.reason);
  signal?.addEventListener('abort', abort);
  return Promise.race([waiting, aborted]).finally(() => signal?.removeEventListener('abort', abort));
}
