import type { LiveText } from '../agents/transcript';
import type { LiveDelta } from './schemas';

export const MAX_LIVE_CHARS = { said: 2_000_000, thought: 2_000_000, output: 8000 };
const CUT_MARK = '… earlier text was cut\n';

/** Keeps the end of a text that is too long. Cutting after each piece gives the same as cutting once. */
export function cutToLimit(kind: LiveText['kind'], text: string): string {
  const max = MAX_LIVE_CHARS[kind];
  return text.length > max ? CUT_MARK + text.slice(-max) : text;
}

/** `addedTo` returns what was appended to a text, or nothing if the text was replaced. */
export function liveDeltaOf(
  before: LiveText[],
  now: LiveText[],
  addedTo: (earlier: LiveText, later: LiveText) => string | undefined,
): LiveDelta {
  return now.map((later) => {
    const earlier = before.find(({ key }) => key === later.key);
    const text = earlier && addedTo(earlier, later);
    return earlier && text !== undefined ? { ...later, text, after: earlier.text.length } : later;
  });
}

/** Returns nothing if the delta does not follow from `before`, which means that one was missed. */
export function applyLiveDelta(before: LiveText[], delta: LiveDelta): LiveText[] | undefined {
  const live = delta.map(({ after, ...piece }) => {
    if (after === undefined) return piece;
    const earlier = before.find(({ key }) => key === piece.key);
    if (earlier?.text.length !== after) return undefined;
    return { ...piece, text: piece.text ? cutToLimit(piece.kind, earlier.text + piece.text) : earlier.text };
  });
  return live.every((text) => text !== undefined) ? live : undefined;
}
