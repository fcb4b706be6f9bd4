import type { Screen } from '../../keeper/protocol';
import type { Context } from './memory';
import { type Composer, holdsInput, readComposer } from './screen';

/** On a busy machine, a key can take this long to be drawn. */
const SLOWEST_DRAW_MS = 2000;

/** When the composer was first and last seen since a dialog hid it, and whether a turn was open at the last reading. */
interface Visibility {
  firstAt: number;
  lastAt: number;
  wasTurnOpen?: boolean;
}

/** Before the first reading, any key may have gone to the composer. */
const NOT_SEEN_YET: Visibility = { firstAt: Number.NEGATIVE_INFINITY, lastAt: Number.NEGATIVE_INFINITY };

/** Keeps `memory.launch.hasDraft` up to date, also while a dialog hides the composer. */
export class DraftTracker {
  private readonly context: Context;
  /** Undefined while a dialog hides the composer. */
  private visibility: Visibility | undefined = NOT_SEEN_YET;

  constructor(context: Context) {
    this.context = context;
  }

  /** Returns the composer on this screen, unless a dialog is in its place. */
  observe(screen: Screen): Composer | undefined {
    const { context } = this;
    const { launch } = context.memory;
    const composer = launch.reported === 'blocked' ? undefined : readComposer(screen);
    const hasDraft = composer ? holdsInput(composer) : (this.draftByUnseenKeys(screen) ?? launch.hasDraft === true);
    if (hasDraft !== (launch.hasDraft === true)) context.atomically(() => Object.assign(launch, { hasDraft }));
    const now = performance.now();
    this.visibility = composer && {
      firstAt: this.visibility?.firstAt ?? now,
      lastAt: now,
      wasTurnOpen: context.isTurnOpen,
    };
    return composer;
  }

  /** Whether the keys typed just before a dialog left a draft. Undefined if they add nothing to the last reading. */
  private draftByUnseenKeys({ msSinceKeys, hasUnsentKeys }: Screen): boolean | undefined {
    const { visibility } = this;
    const keysAt = performance.now() - msSinceKeys;
    if (!visibility || keysAt <= Math.max(visibility.firstAt, visibility.lastAt - SLOWEST_DRAW_MS)) return undefined;
    if (hasUnsentKeys) return true;
    // Between turns Enter sends the draft. In a turn it makes a steer, which only the TUI has.
    if (visibility.wasTurnOpen === false) return false;
    return visibility.wasTurnOpen && keysAt > visibility.lastAt ? true : undefined;
  }
}
