import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { CALLBACK_TOKEN_HEADER } from '../protocol';
import type { Recorder } from './held-process';
import { ToolCalls } from './tool-calls';

// An import of node:http would also load undici, which takes nearly half of the keeper's start.
const { createServer } = process.getBuiltinModule('node:http');

const MAX_BODY_BYTES = 16_000_000;

/**
 * The loopback port that processes report to. `POST /notify` is journalled and answered with nothing at once;
 * `POST /ask` is held until the host answers it, however long the host is away; `POST /hold` only while a host is there.
 * `POST /mcp` is Muster's tools for agents.
 */
export class Callbacks {
  readonly tools = new ToolCalls();
  private readonly server = createServer({ requestTimeout: 30_000 }, (request, response) => {
    this.handle(request, response).catch(() => response.destroy());
  });
  private readonly recorders = new Map<string, Recorder>();
  private readonly held = new Map<string, { response: ServerResponse; needsHost: boolean }>();
  private hasHost = false;
  private host = '';

  get url(): string {
    return `http://${this.host}`;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.host = `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  allow(token: string, record: Recorder): void {
    this.recorders.set(token, record);
  }

  revoke(token: string): void {
    this.recorders.delete(token);
  }

  setHasHost(hasHost: boolean): void {
    this.hasHost = hasHost;
    for (const [callbackId, { needsHost }] of this.held) if (needsHost && !hasHost) this.answer(callbackId);
  }

  answer(callbackId: string, body = '{}'): boolean {
    const response = this.held.get(callbackId)?.response;
    this.held.delete(callbackId);
    if (response) reply(response, body);
    return response !== undefined;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method, url } = request;
    const refuse = (status: number): void => void response.writeHead(status, { connection: 'close' }).end();
    const token = String(headers[CALLBACK_TOKEN_HEADER]);
    const record: Recorder = (entry) => this.recorders.get(token)?.(entry);
    const isKnown = url === '/mcp' ? this.tools.knows(token) : this.recorders.has(token);
    // A web page can reach a loopback port too, but cannot hide its Origin or fake the Host.
    if (!isKnown || headers.origin !== undefined || headers.host !== this.host) return refuse(403);
    if (!['/notify', '/ask', '/hold', '/mcp'].includes(url ?? '')) return refuse(404);
    if (method !== 'POST') return refuse(405);
    if (!(Number(headers['content-length']) <= MAX_BODY_BYTES)) return refuse(413);

    const body = await text(request);
    if (url === '/mcp') return this.tools.take(token, body, response);
    if (url === '/notify' || (url === '/hold' && !this.hasHost)) {
      record({ type: 'callback', body });
      return reply(response, '{}');
    }
    const callbackId = randomUUID();
    this.held.set(callbackId, { response, needsHost: url === '/hold' });
    response.once('close', () => {
      if (this.held.delete(callbackId)) record({ type: 'callback-closed', callbackId });
    });
    record({ type: 'callback', body, callbackId });
  }
}

function reply(response: ServerResponse, body: string): void {
  response.writeHead(200, { 'content-type': 'application/json' }).end(body);
}
