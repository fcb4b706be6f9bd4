import type { ErrorCode, ErrorData } from './error-data';

/** An expected failure. Its message is one sentence for the user, and names the cause. */
export class MusterError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** What crosses a process boundary in place of a return value or a throw. */
export type Reply<T> = { value: T } | { error: ErrorData };

export function errorData(error: unknown): ErrorData {
  if (error instanceof MusterError) return { code: error.code, message: error.message };
  return { code: 'internal', message: error instanceof Error ? error.message : String(error) };
}

export async function toReply<T>(work: () => T | Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { error: errorData(error) };
  }
}

export function fromReply<T>(reply: Reply<T>): T {
  if ('error' in reply) throw new MusterError(reply.error.code, reply.error.message);
  return reply.value;
}
