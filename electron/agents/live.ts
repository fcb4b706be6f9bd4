import type { LiveText } from '../../shared/contract/agents/transcript';
import type { AgentStore } from './agent-store';

/** Often enough to read as a stream, and seldom enough that a dozen of them leave the window idle. */
const PUBLISH_MS = 60;
const HEARD_GAP_MS = 5000;
const MAX_CHARS = { said: 2_000_000, thought: 2_000_000, output: 8000 };
const CUT_MARK = '… earlier text was cut\n';

/** Gathers an agent's text as it arrives, and passes it on at a steady pace. */
export class LiveStream {
  private readonly ledger: AgentStore;
  private readonly publish: (live: LiveText[]) => void;
  private published: LiveText[] | undefined;
  /** A page has text at once, so it must be taken back even if it came and went between two publishings. */
  private hasGrown = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(ledger: AgentStore, publish: (live: LiveText[]) => void) {
    this.ledger = ledger;
    this.publish = publish;
    this.published = ledger.record.live;
  }

  add(piece: Omit<LiveText, 'seq'>, isWhole = false): void {
    const { record } = this.ledger;
    if (!record.state.turn || piece.text === '') return;
    const { live = [] } = record;
    const at = live.findIndex(({ key }) => key === piece.key);
    const known = live[at];
    const whole = isWhole ? piece.text : (known?.text ?? '') + piece.text;
    const max = MAX_CHARS[piece.kind];
    const text = whole.length > max ? CUT_MARK + whole.slice(-max) : whole;
    const seq = piece.kind === 'output' ? (known?.seq ?? this.ledger.seqOf(piece.key)) : undefined;
    record.live = live.toSpliced(known ? at : live.length, 1, { ...piece, text, seq });
    this.hasGrown = true;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (Date.now() - record.state.heardAt > HEARD_GAP_MS) this.ledger.apply({ type: 'heard' });
      this.flush();
    }, PUBLISH_MS);
  }

  /** Also called with each commit, so that text goes at the moment that its row comes. */
  flush(): void {
    const { live } = this.ledger.record;
    if (this.hasGrown || live !== this.published) this.publish(live ?? []);
    this.published = live;
    this.hasGrown = false;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
