import type { LiveText } from '../../shared/contract/agents/transcript';
import { cutToLimit } from '../../shared/contract/sessions/live-delta';
import type { LiveDelta } from '../../shared/contract/sessions/schemas';
import type { DriverState } from './driver-state';
import type { AgentHandle } from './handle';
import { appendLive, deltaBetween } from './live-pieces';

/** Often enough to read as a stream, and seldom enough that a dozen of them leave the window idle. */
const PUBLISH_MS = 60;
const HEARD_GAP_MS = 5000;

type Publish = (live: LiveText[], delta: LiveDelta) => void;

/** Some providers repeat the whole text each time. If it only grew, that is treated as one more piece. */
function withPiece(known: LiveText | undefined, piece: LiveText, isWhole: boolean): LiveText {
  if (known && !isWhole) return appendLive(known, piece);
  if (known && piece.text.startsWith(known.text))
    return appendLive(known, { ...piece, text: piece.text.slice(known.text.length) });
  return { ...piece, text: cutToLimit(piece.kind, piece.text) };
}

/** Gathers an agent's text as it arrives, and passes it on at a steady pace. */
export class LiveStream {
  private readonly agent: AgentHandle;
  private readonly state: DriverState;
  private readonly publish: Publish;
  private published: LiveText[];
  /** A page of the transcript has the text at once, so text that came and went between two events must be taken back. */
  private hasGrown = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(agent: AgentHandle, state: DriverState, publish: Publish) {
    this.agent = agent;
    this.state = state;
    this.publish = publish;
    this.published = state.live;
  }

  /** Whether `flush` would publish. */
  get hasChanged(): boolean {
    return this.hasGrown || this.state.live !== this.published;
  }

  add(piece: Omit<LiveText, 'seq'>, isWhole = false): void {
    const { agent, state } = this;
    const { record } = agent;
    if (!record.state.turn || piece.text === '') return;
    const at = state.live.findIndex(({ key }) => key === piece.key);
    const known = state.live[at];
    const seq = piece.kind === 'output' ? (known?.seq ?? agent.transcript.seqOf(piece.key)) : undefined;
    state.live = state.live.toSpliced(known ? at : state.live.length, 1, withPiece(known, { ...piece, seq }, isWhole));
    this.hasGrown = true;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (Date.now() - record.state.heardAt > HEARD_GAP_MS) agent.report({ type: 'heard' });
      this.flush();
    }, PUBLISH_MS);
  }

  /** Also called with each commit, so that text goes at the moment that its row comes. */
  flush(): void {
    const { live } = this.state;
    if (this.hasChanged) this.publish(live, deltaBetween(this.published, live));
    this.published = live;
    this.hasGrown = false;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
