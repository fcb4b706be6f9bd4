/** The calls to a process that wait for their replies. */
export class PendingCalls<Reply> {
  private readonly timeoutMs: number;
  private readonly waiting = new Map<string | number, PromiseWithResolvers<Reply>>();

  constructor(timeoutMs: number) {
    this.timeoutMs = timeoutMs;
  }

  /** Sends a call and waits for its reply. Rejects if sending fails, or with `timeoutError` if no reply comes in time. */
  call(id: string | number, send: () => Promise<void>, timeoutError: () => Error): Promise<Reply> {
    const reply = Promise.withResolvers<Reply>();
    const timer = setTimeout(() => reply.reject(timeoutError()), this.timeoutMs);
    this.waiting.set(id, reply);
    send().catch(reply.reject);
    return reply.promise.finally(() => {
      clearTimeout(timer);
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
