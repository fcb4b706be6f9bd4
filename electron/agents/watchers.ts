/** Those who wait for a condition that is checked after each change. */
export class Watchers {
  private readonly checks = new Set<() => void>();

  /** Resolves as soon as `holds`. Rejects if that throws or the signal aborts. */
  until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const check = (): void => {
      try {
        if (holds()) resolve();
        else if (signal?.aborted) reject(signal.reason);
      } catch (error) {
        reject(error);
      }
    };
    this.checks.add(check);
    signal?.addEventListener('abort', check);
    check();
    return promise.finally(() => {
      this.checks.delete(check);
      signal?.removeEventListener('abort', check);
    });
  }

  check(): void {
    for (const check of this.checks) check();
  }
}
