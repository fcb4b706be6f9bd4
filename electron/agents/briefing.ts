import type { Driver } from '../providers/provider';
import type { AgentStore } from './agent-store';

const MAX_NOTES = 10;
/** For one turn. Claude Code puts a hook's text into a file from 10,000 characters. */
const MAX_NEWS_CHARS = 8000;

export interface News {
  text: string;
  /** Records that it has been handed over, and returns the ids of the messages in it. */
  told(state: 'sent' | 'delivered'): string[];
}

/**
 * What has been done to an agent's files behind its back, and said in its channels. It hears of that by its next turn,
 * and none is started for it.
 */
export class Briefing {
  private readonly ledger: AgentStore;
  private readonly news: (maxChars: number) => News | undefined;
  private offered: string | undefined;
  private isGiving = false;
  private room = MAX_NEWS_CHARS;

  constructor(ledger: AgentStore, news: (maxChars: number) => News | undefined) {
    this.ledger = ledger;
    this.news = news;
  }

  add(note: string): void {
    this.ledger.commit((record) => {
      record.briefing = [...(record.briefing ?? []), note].slice(-MAX_NOTES);
    });
  }

  next(): News | undefined {
    if (this.isGiving) return undefined;
    const { briefing: notes } = this.ledger.record;
    const news = this.news(this.room);
    const text = [notes && `[Note from Muster] ${notes.join(' ')}`, news?.text].filter(Boolean).join('\n');
    const told: News['told'] = (state) => {
      let ids: string[] = [];
      this.ledger.commit((record) => {
        // They stay if more has been added since.
        if (record.briefing === notes) delete record.briefing;
        ids = news?.told(state) ?? [];
        if (!record.state.turn) this.room -= news?.text.length ?? 0;
      });
      return ids;
    };
    return text ? { text, told } : undefined;
  }

  async give(hand: (text: string | undefined) => Promise<boolean>): Promise<void> {
    const next = this.next();
    if (!next) return void (await hand(undefined).catch(() => false));
    this.isGiving = true;
    const isTaken = await hand(next.text).catch(() => false);
    this.isGiving = false;
    if (isTaken) next.told('delivered');
  }

  /** Called on every change of the agent. What a driver does not take goes with the next message. */
  pump(driver: Driver | undefined): void {
    const { turn, phase } = this.ledger.record.state;
    if (turn || phase !== 'running') this.room = MAX_NEWS_CHARS;
    if (!driver?.brief || turn || phase !== 'running' || this.isGiving || this.ledger.record.outbox[0]?.isSent) return;
    const { text } = this.next() ?? {};
    const isNew = text !== undefined && text !== this.offered;
    this.offered = text;
    if (isNew) void this.give(async () => (await driver.brief?.(text)) ?? false);
  }
}
