// The HTTP API that `opencode acp` serves on loopback, with the fields that Muster reads.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { type Workers, withDeadline } from '../../platform/deadline';
import { readLines } from '../../platform/lines';

// An import of node:http would also load undici, which slows the host's start.
const { request } = process.getBuiltinModule('node:http');

const REPLY_MS = 20_000;
/** Longer events are the output of tools, which ACP also sends. */
const MAX_EVENT_CHARS = 16_000_000;

export const sessionSchema = z.object({
  id: z.string(),
  model: z.object({ providerID: z.string(), id: z.string() }).optional().catch(undefined),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});

export const permissionsSchema = z.array(
  z.object({
    id: z.string(),
    sessionID: z.string(),
    permission: z.string(),
    metadata: z
      .looseObject({
        filepath: z.string().optional(),
        diff: z.string().optional(),
        files: z.array(z.object({ filePath: z.string(), movePath: z.string().optional() })).optional(),
      })
      .catch({}),
  }),
);

/** Only sessions that are not idle are listed. */
export const statusesSchema = z.record(z.string(), z.object({ type: z.string() }));

export const messagesSchema = z.array(
  z.object({
    info: z.object({
      role: z.string(),
      time: z.object({ completed: z.number().optional() }),
      error: z.object({ name: z.string(), data: z.object({ message: z.string().optional() }).catch({}) }).optional(),
    }),
  }),
);

export interface ApiAddress {
  port: number;
  /** The user's name and password, with a colon between them. */
  auth: string;
}

export class OpenCodeApi {
  private readonly address: ApiAddress;
  private readonly server: Workers;
  private readonly closed: AbortSignal;

  constructor(address: ApiAddress, server: Workers, closed: AbortSignal) {
    this.server = server;
    this.address = address;
    this.closed = closed;
  }

  /** With a `body` it is a POST. */
  async call<Result>(path: string, schema: z.ZodType<Result>, body?: object): Promise<Result> {
    return withDeadline(this.server, REPLY_MS, async (late) =>
      schema.parse(await json(await this.open(path, AbortSignal.any([this.closed, late]), body))),
    );
  }

  /** Resolves once it is connected. Each event is given as its line of text. */
  async listen(onEvent: (line: string) => void, onEnd: () => void): Promise<void> {
    const events = await this.open('/event', this.closed);
    readLines(events, MAX_EVENT_CHARS, onEvent, () => {});
    events.on('error', () => {}).once('close', onEnd);
  }

  private async open(path: string, signal: AbortSignal, body?: object): Promise<IncomingMessage> {
    const method = body ? 'POST' : 'GET';
    const headers = { 'content-type': 'application/json' };
    // `agent: false` keeps the request away from any proxy.
    const sent = request({ ...this.address, host: '127.0.0.1', path, method, headers, signal, agent: false });
    sent.on('error', () => {}).end(body && JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    if (response.statusCode === 200) return response;
    response.destroy();
    throw new MusterError('unsupported', `OpenCode answered ${path} with status ${response.statusCode}.`);
  }
}
