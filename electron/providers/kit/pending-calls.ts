import { setDeadline, type Workers } from '../../platform/deadline';

/** The calls to a process that wait for their replies. */
export class PendingCalls<Reply> {
  private readonly workers: Workers;
  private readonly timeoutMs: number;
  private readonly mayWaitLonger: () => boolean;
  private readonly waiting = new Map<string | number, PromiseWithResolvers<Reply>>();

  constructor(workers: Workers, timeoutMs: number, mayWaitLonger: () => boolean = () => false) {
    this.workers = workers;
    this.mayWaitLonger = mayWaitLonger;
    this.timeoutMs = timeoutMs;
  }

  /** Sends a call and waits for its reply. Rejects if sending fails, or with `timeoutError` if no reply comes in time. */
  call(id: string | number, send: () => Promise<void>, timeoutError: () => Error): Promise<Reply> {
    const reply = Promise.withResolvers<Reply>();
    const wait = (): (() => void) =>
      setDeadline(this.workers, this.timeoutMs, () => {
        if (this.mayWaitLonger()) cancelDeadline = wait();
        else reply.reject(timeoutError());
      });
    let cancelDeadline = wait();
    this.waiting.set(id, reply);
    send().catch(reply.reject);
    return reply.promise.finally(() => {
      cancelDeadline();
      this.waiting.delete(id);
    });
  }

  resolve(id: string | number, reply: Reply): void {
    this.waiting.get(id)?.resolve(reply);
  }

  rejectAll(error: Error): void {
    for (const { reject } of this.waiting.values()) reject(error);
  }
}
