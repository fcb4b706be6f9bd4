import { isInside } from '../platform/real-paths';

export interface Lease {
  readonly keys: string[];
  /** What it is for. The user reads it after "Waiting for". */
  readonly purpose: string;
  /** It goes ahead of waiting leases that are not urgent. */
  readonly isUrgent: boolean;
  /** Resolves once every earlier lease on one of its keys has been released. */
  readonly granted: Promise<void>;
  extend(key: string): void;
  release(): void;
}

/** Whether one of the keys is a checkout that contains the folder. */
export const coversFolder = (keys: string[], folder: string): boolean =>
  keys.some((key) => folder.startsWith(key) && isInside(key, folder));

/**
 * Gives each checkout one writer at a time, in the order asked for. A key is a checkout's folder, or the name of
 * something else that needs a lock. A lease asks for all of its keys at once, so two holders cannot deadlock.
 */
export class Leases {
  private readonly queue = new Map<Lease, () => void>();
  private readonly listeners: ((keys: string[]) => void)[] = [];

  /** The listener is called when a lease on these keys is requested or released. */
  onChange(listener: (keys: string[]) => void): void {
    this.listeners.push(listener);
  }

  request(keys: string[], purpose: string, isUrgent = false): Lease {
    const { promise: granted, resolve } = Promise.withResolvers<void>();
    const lease: Lease = {
      keys: [...keys],
      purpose,
      isUrgent,
      granted,
      extend: (key) => {
        if (!lease.keys.includes(key)) lease.keys.push(key);
      },
      release: () => {
        if (this.queue.delete(lease)) this.changed(lease.keys);
      },
    };
    const isOvertaken = (other: Lease): boolean =>
      !other.isUrgent && other.keys.some((key) => keys.includes(key)) && this.blockerOf(other) !== undefined;
    const overtaken = isUrgent ? [...this.queue].filter(([other]) => isOvertaken(other)) : [];
    this.queue.set(lease, resolve);
    for (const [other, grant] of overtaken) {
      this.queue.delete(other);
      this.queue.set(other, grant);
    }
    this.changed(keys);
    return lease;
  }

  /** Runs `work` under a lease. `signal` cancels the wait for it. */
  async hold<Result>(
    keys: string[],
    purpose: string,
    work: () => Promise<Result>,
    signal?: AbortSignal,
    isUrgent = false,
  ): Promise<Result> {
    const lease = this.request(keys, purpose, isUrgent);
    try {
      await unlessAborted(lease.granted, signal);
      return await work();
    } finally {
      lease.release();
    }
  }

  /** The first lease, granted or not, on the checkout that a folder is in. */
  covering(folder: string): Lease | undefined {
    return this.queue.keys().find(({ keys }) => coversFolder(keys, folder));
  }

  /** The lease that this one waits for. */
  blockerOf(lease: Lease): Lease | undefined {
    const first = this.queue.keys().find(({ keys }) => keys.some((key) => lease.keys.includes(key)));
    return first === lease ? undefined : first;
  }

  private changed(keys: string[]): void {
    for (const [lease, grant] of this.queue) if (!this.blockerOf(lease)) grant();
    for (const listener of this.listeners) listener(keys);
  }
}

export async function unlessAborted<Result>(waiting: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  signal?.throwIfAborted();
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const abort = (): void => reject(signal?.reason);
  signal?.addEventListener('abort', abort);
  return Promise.race([waiting, aborted]).finally(() => signal?.removeEventListener('abort', abort));
}
