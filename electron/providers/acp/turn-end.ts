import type { JournalRecord } from '../../keeper/protocol';
import type { Companion } from './companion';
import type { Context, LaunchMemory } from './memory';
import type { RpcMessage } from './protocol';
import type { Updates } from './updates';

/** How long an agent must be silent after an unreadable line before that line counts as the end of its turn. */
const QUIET_MS = {
  /** The agent can be asked, so this only leaves time for a reply that is on its way. */
  askable: 2000,
  protocol: 10_000,
  /** Some agents print their logs between messages. */
  text: 60_000,
};

/** Ends a turn at the reply to its prompt, also where that reply was garbled or too long to read. */
export class TurnEnd {
  private readonly context: Context;
  private readonly updates: Updates;
  private readonly companion: () => Companion | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isDisposed = false;

  constructor(context: Context, updates: Updates, companion: () => Companion | undefined) {
    this.context = context;
    this.updates = updates;
    this.companion = companion;
  }

  private get prompt(): LaunchMemory['prompt'] {
    return this.context.memory.launch.prompt;
  }

  onReply(reply: RpcMessage, at: number): void {
    const { prompt } = this;
    const companion = this.companion();
    if (!prompt || !companion) return this.updates.endTurn(reply, at);
    // The turn stays open until its tokens are counted, so the reply must outlast this host.
    prompt.end = { reply, at };
    void companion
      .count()
      .catch(() => {})
      .then(() => this.prompt?.id === prompt.id && this.flush())
      .catch(this.logFailure);
  }

  onUnreadable(record: JournalRecord): void {
    const { prompt } = this;
    if (!prompt || prompt.end || !this.context.isTurnOpen) return;
    const text = record.type === 'line' ? record.text : undefined;
    const kind = text === undefined || /[{}]/.test(text) ? 'protocol' : 'text';
    const isReply = text?.includes(prompt.id);
    prompt.quietMs = isReply ? 0 : Math.min(prompt.quietMs ?? Infinity, QUIET_MS[this.companion() ? 'askable' : kind]);
    this.startQuietTimer();
  }

  /** The agent continues its turn, so the unreadable line was not the end. */
  onProgress(at: number): void {
    const { prompt } = this;
    if (!prompt) return;
    prompt.quietMs = undefined;
    if (prompt.isGivenUp) this.context.emit({ type: 'turn-started', at });
    prompt.isGivenUp = undefined;
  }

  /** Continues where the last host stopped. */
  resume(): void {
    const end = this.prompt?.end;
    if (end) this.onReply(end.reply, end.at);
    else this.startQuietTimer();
  }

  /** Ends the turn if its reply has come. */
  flush(): void {
    const end = this.prompt?.end;
    if (end && !this.isDisposed) this.context.atomically(() => this.updates.endTurn(end.reply, end.at));
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
  }

  private startQuietTimer(): void {
    clearTimeout(this.timer);
    const quietMs = this.prompt?.quietMs;
    if (quietMs !== undefined) this.timer = setTimeout(() => this.checkQuietTurn().catch(this.logFailure), quietMs);
  }

  private async checkQuietTurn(): Promise<void> {
    const { id, startedAt = 0 } = this.prompt ?? {};
    const isInDoubt = (): boolean =>
      !this.isDisposed && this.prompt?.id === id && this.prompt?.quietMs !== undefined && !this.prompt.end;
    if (!isInDoubt()) return;
    const reply = await this.companion()
      ?.recoverReply(startedAt)
      .catch(() => undefined);
    const { prompt, context } = this;
    if (!isInDoubt() || !prompt || reply === 'working' || (!reply && context.requests.length > 0)) return;
    context.atomically(() => {
      if (reply || prompt.quietMs === 0) this.onReply(reply ?? {}, Date.now());
      else this.updates.endTurnAsUnknown(Date.now());
    });
  }

  private readonly logFailure = (error: unknown): void =>
    this.context.log(`Could not end the turn of ${this.context.name}`, error);
}
