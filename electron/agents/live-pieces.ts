// Remembers the pieces that a live text was built from, so that finding what is new in it does not read all of it.
import type { LiveText } from '../../shared/contract/agents/transcript';
import { cutToLimit, liveDeltaOf, MAX_LIVE_CHARS } from '../../shared/contract/sessions/live-delta';
import type { LiveDelta } from '../../shared/contract/sessions/schemas';

/** The versions of one text share `pieces`. A version has the first `count` of them, which are `chars` long together. */
interface Version {
  pieces: string[];
  count: number;
  chars: number;
}

/** A text that keeps being cut starts a new list after this many times its limit, and is then sent and stored whole. */
const MAX_LIMITS_KEPT = 8;

const versions = new WeakMap<LiveText, Version>();

function versionToExtend(earlier: LiveText): Version {
  const known = versions.get(earlier);
  // After a rollback the list has pieces that this text never got.
  const isLatest = known !== undefined && known.count === known.pieces.length;
  if (isLatest && known.chars < MAX_LIVE_CHARS[earlier.kind] * MAX_LIMITS_KEPT) return known;
  const fresh = { pieces: [], count: 0, chars: 0 };
  versions.set(earlier, fresh);
  return fresh;
}

/** Returns `piece` with the earlier text in front of its own. */
export function appendLive(earlier: LiveText, piece: LiveText): LiveText {
  const { pieces, chars } = versionToExtend(earlier);
  const later = { ...piece, text: cutToLimit(piece.kind, earlier.text + piece.text) };
  if (piece.kind === earlier.kind)
    versions.set(later, { pieces, count: pieces.push(piece.text), chars: chars + piece.text.length });
  return later;
}

function addedTo(earlier: LiveText, later: LiveText): string | undefined {
  if (earlier === later) return '';
  const [from, to] = [versions.get(earlier), versions.get(later)];
  if (!from || from.pieces !== to?.pieces || from.count > to.count) return undefined;
  // More has come than the text keeps.
  if (to.chars - from.chars > later.text.length) return undefined;
  return to.pieces.slice(from.count, to.count).join('');
}

export const deltaBetween = (before: LiveText[], now: LiveText[]): LiveDelta => liveDeltaOf(before, now, addedTo);
