import type { Request } from '../../../shared/contract/agents/turns';
import { waitUpTo } from '../../platform/wait';
import { lookUp } from '../kit/look-up';
import type { Answer } from '../provider';
import { requestGoneError } from '../requests';
import type { Connection, Incoming } from './connection';
import type { Context } from './memory';
import { type Item, type ServerRequest, serverRequestSchema } from './protocol';
import { REQUEST_KINDS, type RequestKind } from './request-kinds';
import { storedAnswer } from './session-tail';

const FILE_LAG_MS = 1500;

/** The app-server's requests. They go to the TUI too: the first answer wins, and the server withdraws the other. */
export class Approvals {
  private readonly context: Context;
  private readonly open = new Map<string, { serverId: number | string; kind: RequestKind; params: ServerRequest }>();
  /** A request to apply a patch names only its item, and one to call an MCP tool does not even do that. */
  private readonly running = new Map<string, Item>();
  /** The patches that were answered in the TUI during this turn. */
  private readonly answeredPatches = new Set<string>();

  constructor(context: Context) {
    this.context = context;
  }

  trackItem(item: Item): void {
    const mayBeAsked = item.type === 'fileChange' || item.type === 'mcpToolCall';
    if (mayBeAsked && item.status === 'inProgress') this.running.set(item.id, item);
    else this.running.delete(item.id);
  }

  add({ id: serverId, method, params: given }: Incoming): void {
    const kind = lookUp(REQUEST_KINDS, method);
    const params = serverRequestSchema.safeParse(given).data;
    if (serverId === undefined || !kind || !params) return;
    const id = this.idOf(serverId);
    const patch = this.running.get(params.itemId);
    const described = kind.describe(params, { cwd: this.context.cwd, patch });
    const rowKey = described.kind === 'approval' ? this.rowKeyOf(id, params) : undefined;
    this.open.set(id, { serverId, kind, params });
    this.context.emit({ type: 'request', request: { ...described, id, rowKey } });
  }

  async resolved(serverId: number | string): Promise<void> {
    const id = this.idOf(serverId);
    // A request that Muster answered is no longer open, and one that an interrupt withdrew has ended with its turn.
    const inTui = this.context.requests.some((request) => request.id === id) ? this.open.get(id)?.params : undefined;
    this.open.delete(id);
    if (inTui && this.running.get(inTui.itemId)?.type === 'fileChange') this.answeredPatches.add(inTui.itemId);
    const answer = inTui?.questions.length
      ? await waitUpTo(FILE_LAG_MS, () => storedAnswer(this.context.session, inTui.itemId))
      : undefined;
    this.context.emit({ type: 'request-gone', id, answer });
  }

  /** A patch that the TUI refuses ends the turn, and its item never completes. */
  turnEnded(): void {
    for (const key of this.answeredPatches) {
      const row = this.running.has(key) && this.context.findRow(key);
      if (row && row.kind === 'tool')
        this.context.emit({ type: 'row', key, body: { ...row, state: 'error', approval: { state: 'denied' } } });
    }
    this.answeredPatches.clear();
  }

  /** After a reconnection the server sends its open requests again. The others were answered meanwhile. */
  dropAnswered(): void {
    for (const { id, isAside } of this.context.requests)
      if (!isAside && !this.open.has(id)) this.context.emit({ type: 'request-gone', id });
  }

  answer(connection: Connection, { id }: Request, answer: Answer): void {
    const open = this.open.get(id);
    if (!open) throw requestGoneError(this.context.name);
    connection.respond(open.serverId, open.kind.reply(open.params, answer));
    this.open.delete(id);
  }

  private rowKeyOf(requestId: string, { itemId, serverName }: ServerRequest): string | undefined {
    const isFree = (key: string): boolean =>
      !this.context.requests.some(({ id, rowKey }) => id !== requestId && rowKey === key);
    const calls = [...this.running.values()].filter(({ server }) => server === serverName);
    return itemId || calls.findLast(({ id }) => isFree(id))?.id;
  }

  /** Each server counts its requests from 0, so the runtime's id keeps an old answer from matching a new request. */
  private idOf(serverId: number | string): string {
    return `${this.context.runtime.record.id}:${serverId}`;
  }
}
