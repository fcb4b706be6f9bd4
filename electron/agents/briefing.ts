import type { Driver } from '../providers/provider';
import type { AgentStore } from './agent-store';
import type { OwnSlices } from './own-slices';

const MAX_NOTES = 10;
/** For one turn. Claude Code puts a hook's text into a file from 10,000 characters. */
const MAX_POSTS_CHARS = 8000;

/** Text that goes to an agent with its next turn. */
export interface BriefingText {
  text: string;
  /** Records that it has been handed over, and returns the ids of the messages in it. */
  markDelivered(state: 'sent' | 'delivered'): string[];
}

/**
 * Tells an agent what was done to its files and posted in its channels. That goes with its next turn, and never
 * starts one.
 */
export class Briefing {
  private readonly store: AgentStore;
  private readonly notes: OwnSlices['briefing'];
  private readonly unreadPosts: (maxChars: number) => BriefingText | undefined;
  private offered: string | undefined;
  private isGiving = false;
  private charsLeft = MAX_POSTS_CHARS;

  constructor(
    store: AgentStore,
    notes: OwnSlices['briefing'],
    unreadPosts: (maxChars: number) => BriefingText | undefined,
  ) {
    this.store = store;
    this.notes = notes;
    this.unreadPosts = unreadPosts;
  }

  add(note: string): void {
    this.notes.set(this.store, [...(this.notes.get(this.store) ?? []), note].slice(-MAX_NOTES));
  }

  next(): BriefingText | undefined {
    if (this.isGiving) return undefined;
    const { store } = this;
    const notes = this.notes.get(store);
    const posts = this.unreadPosts(this.charsLeft);
    const text = [notes && `[Note from Muster] ${notes.join(' ')}`, posts?.text].filter(Boolean).join('\n');
    const markDelivered: BriefingText['markDelivered'] = (state) => {
      let ids: string[] = [];
      store.commit(
        () => {
          // The notes stay if more have been added since.
          if (this.notes.get(store) === notes) this.notes.set(store, undefined);
          ids = posts?.markDelivered(state) ?? [];
        },
        () => {
          if (!store.record.state.turn) this.charsLeft -= posts?.text.length ?? 0;
        },
      );
      return ids;
    };
    return text ? { text, markDelivered } : undefined;
  }

  /** The text counts as delivered if `handOver` resolves to true. */
  async give(handOver: (text: string | undefined) => Promise<boolean>): Promise<void> {
    const next = this.next();
    if (!next) return void (await handOver(undefined).catch(() => false));
    this.isGiving = true;
    const isTaken = await handOver(next.text).catch(() => false);
    this.isGiving = false;
    if (isTaken) next.markDelivered('delivered');
  }

  /** Called on every change of the agent. What a driver does not take goes with the next message. */
  process(driver: Driver | undefined, hasSentMessage: boolean): void {
    const { turn, phase } = this.store.record.state;
    if (turn || phase !== 'running') this.charsLeft = MAX_POSTS_CHARS;
    if (!driver?.brief || turn || phase !== 'running' || this.isGiving || hasSentMessage) return;
    const { text } = this.next() ?? {};
    const isNew = text !== undefined && text !== this.offered;
    this.offered = text;
    if (isNew) void this.give(async () => (await driver.brief?.(text)) ?? false);
  }
}
