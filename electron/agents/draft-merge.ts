import type { Draft } from '../../shared/contract/agents/schemas';

/** Puts `text` in the place of the longest of `replaced` that is in `stored` as whole lines, or else at the end. */
function mergeText(stored: string, text: string, replaced: string[]): string {
  const padded = `\n${stored}\n`;
  const [found] = replaced.filter((old) => old && padded.includes(`\n${old}\n`)).sort((a, b) => b.length - a.length);
  if (found === undefined) return [stored, text].filter(Boolean).join('\n');
  const start = padded.lastIndexOf(`\n${found}\n`);
  return [padded.slice(1, start), text, padded.slice(start + found.length + 2, -1)].filter(Boolean).join('\n');
}

/** The draft to store when a client saves its own. It keeps whatever that client has not seen. See `composer.save`. */
export function mergeDraft(stored: Draft, draft: Draft, replaces: Draft[] = [stored]): Draft {
  const seenFiles = new Set(replaces.flatMap(({ attachments }) => attachments));
  const unseenFiles = stored.attachments.filter((path) => !seenFiles.has(path));
  const seenTexts = replaces.map(({ text }) => text);
  return {
    text: mergeText(stored.text, draft.text, seenTexts),
    attachments: [...new Set([...unseenFiles, ...draft.attachments])],
  };
}
