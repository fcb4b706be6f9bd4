import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { parseJson } from '../../platform/lines';
import type { ToolEvent } from '../protocol';

const NO_HOST = 'Muster is not running, so nothing was done. Try again later.';
const CUT_SHORT =
  'Muster quit during this call, which may have been done. Try again later, with the same key if it takes one.';

interface Rpc {
  id?: unknown;
  method?: unknown;
  params?: { requestId?: unknown };
}

interface OpenCall extends Rpc {
  token: string;
  body: string;
  response: ServerResponse;
}

/**
 * Passes agents' MCP requests to the host. They are not journalled, because a call that no host takes must never run
 * later. The rest of the protocol changes nothing and waits for a host, so that a launch does not lose its tools.
 */
export class ToolCalls {
  /** How many live processes have each token. */
  private readonly tokens = new Map<string, number>();
  private readonly open = new Map<string, OpenCall>();
  private sendToHost: ((event: ToolEvent) => void) | undefined;

  knows(token: string): boolean {
    return this.tokens.has(token);
  }

  allow(token: string): void {
    this.tokens.set(token, (this.tokens.get(token) ?? 0) + 1);
  }

  revoke(token: string): void {
    const left = (this.tokens.get(token) ?? 0) - 1;
    if (left > 0) this.tokens.set(token, left);
    else this.tokens.delete(token);
  }

  setHost(sendToHost: ((event: ToolEvent) => void) | undefined): void {
    this.sendToHost = sendToHost;
    for (const [callId, open] of this.open) {
      if (open.method === 'tools/call') this.fail(callId, CUT_SHORT);
      else sendToHost?.({ event: 'tool-call', callId, token: open.token, body: open.body });
    }
  }

  take(token: string, body: string, response: ServerResponse): void {
    const { id, method, params } = (parseJson(body) ?? {}) as Rpc;
    if (typeof method !== 'string') return void response.writeHead(400).end();
    if (id === undefined) {
      for (const [callId, open] of method === 'notifications/cancelled' ? this.open : []) {
        if (open.token !== token || open.id !== params?.requestId) continue;
        this.fail(callId, 'Cancelled.');
        this.sendToHost?.({ event: 'tool-call-closed', callId });
      }
      return void response.writeHead(202).end();
    }
    const callId = randomUUID();
    this.open.set(callId, { id, method, token, body, response });
    response.once('close', () => this.open.delete(callId) && this.sendToHost?.({ event: 'tool-call-closed', callId }));
    if (this.sendToHost) this.sendToHost({ event: 'tool-call', callId, token, body });
    else if (method === 'tools/call') this.fail(callId, NO_HOST);
  }

  answer(callId: string, body: string): void {
    const open = this.open.get(callId);
    this.open.delete(callId);
    open?.response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  }

  private fail(callId: string, text: string): void {
    const result = { content: [{ type: 'text', text }], isError: true };
    this.answer(callId, JSON.stringify({ jsonrpc: '2.0', id: this.open.get(callId)?.id, result }));
  }
}
