export const MAX_QUERY_CHARS = 1000;

/** The terms that a row must all contain: each word, and each phrase in double quotes. */
export function termsOf(query: string): string[] {
  const found = query
    .toWellFormed()
    .replace(/[“”„]/g, '"')
    .matchAll(/"([^"]*)"|[^\s]+/g);
  return [...found].flatMap(
    ([word, phrase]) => (phrase ?? word.replace(/^"/, '')).replace(/[\s\p{Cc}]+/gu, ' ').trim() || [],
  );
}
