import type { Terminal } from './terminal';

export interface DraftRules<View> {
  /** A key that was typed this recently may not be on the screen yet. */
  keysSettleMs: number;
  /** A dialog hides the composer and leaves its draft in place, so this must remember what it last saw. */
  holdsDraft(view: View): boolean;
  /** The text that is still to be moved to Muster's composer. Undefined if the draft cannot be read whole. */
  extract(view: View): Promise<string | undefined>;
}

/** What the user has typed into a TUI and not sent. */
export class Drafts<View> {
  private readonly terminal: Terminal<View>;
  private readonly rules: DraftRules<View>;

  constructor(terminal: Terminal<View>, rules: DraftRules<View>) {
    this.terminal = terminal;
    this.rules = rules;
  }

  async has(): Promise<boolean> {
    return this.rules.holdsDraft(await this.read());
  }

  /** Empty if there is no draft, or no terminal any more. Undefined if a draft would be lost. */
  async take(): Promise<string | undefined> {
    const view = await this.read().catch(() => undefined);
    return view !== undefined && this.rules.holdsDraft(view) ? this.rules.extract(view) : '';
  }

  private read(): Promise<View> {
    return this.terminal.readSettled(this.rules.keysSettleMs);
  }
}
