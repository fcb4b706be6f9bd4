import type { Request } from '../../../shared/agent';
import { lookUp } from '../look-up';
import type { Answer } from '../provider';
import { noLongerAsked } from '../requests';
import type { Connection, Incoming } from './connection';
import type { Context } from './memory';
import { type Item, type ServerRequest, serverRequestSchema } from './protocol';
import { KINDS, type Kind } from './request-kinds';

/** The app-server's requests. They go to the TUI too: the first answer wins, and the server withdraws the other. */
export class Approvals {
  private readonly context: Context;
  private readonly open = new Map<string, { serverId: number | string; kind: Kind; params: ServerRequest }>();
  /** A request to apply a patch names only its item. */
  private readonly patches = new Map<string, Item>();

  constructor(context: Context) {
    this.context = context;
  }

  seeItem(item: Item): void {
    if (item.type === 'fileChange' && item.status === 'inProgress') this.patches.set(item.id, item);
    else this.patches.delete(item.id);
  }

  add({ id: serverId, method, params: given }: Incoming): void {
    const kind = lookUp(KINDS, method);
    const params = serverRequestSchema.safeParse(given).data;
    if (serverId === undefined || !kind || !params) return;
    const id = this.idOf(serverId);
    const patch = this.patches.get(params.itemId);
    const described = kind.describe(params, { cwd: this.context.cwd, patch });
    this.open.set(id, { serverId, kind, params });
    this.context.emit({ type: 'request', request: { ...described, id } });
  }

  resolved(serverId: number | string): void {
    this.open.delete(this.idOf(serverId));
    this.context.emit({ type: 'request-gone', id: this.idOf(serverId) });
  }

  /** After a reconnection the server sends its open requests again. The others were answered meanwhile. */
  forgetUnrepeated(): void {
    for (const { id, isAside } of this.context.requests)
      if (!isAside && !this.open.has(id)) this.context.emit({ type: 'request-gone', id });
  }

  answer(connection: Connection, { id }: Request, answer: Answer): void {
    const open = this.open.get(id);
    if (!open) throw noLongerAsked(this.context.name);
    connection.respond(open.serverId, open.kind.reply(open.params, answer));
    this.open.delete(id);
  }

  /** A server counts its requests from 0, so the runtime keeps an old answer from fitting a new request. */
  private idOf(serverId: number | string): string {
    return `${this.context.runtime.record.id}:${serverId}`;
  }
}
