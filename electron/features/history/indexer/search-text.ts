// How a row's text is indexed and found.
import type { RowBody } from '../../../../shared/contract/agents/transcript';

const MAX_PROSE_CHARS = 100_000;
const MAX_OUTPUT_CHARS = 4000;
const SNIPPET_LEAD_CHARS = 50;
const SNIPPET_CHARS = 200;

const CJK = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/gu;
const ENCODED_BYTES = /[A-Za-z0-9+/]{256,}/g;

/** The index holds trigrams, so the one or two characters of a word in these scripts are padded to three. */
export const padded = (text: string): string => text.replace(CJK, '\u2063$&\u2063');

export const isIndexable = (term: string): boolean => [...padded(term)].length >= 3;

/** A phrase in the index's query language, in which only the quotation mark needs escaping. */
export const quoted = (term: string): string => `"${padded(term).replaceAll('"', '""')}"`;

export function searchText(body: RowBody, detail = ''): string {
  const output =
    detail.length > MAX_OUTPUT_CHARS
      ? `${detail.slice(0, MAX_OUTPUT_CHARS / 2)} … ${detail.slice(-MAX_OUTPUT_CHARS / 2)}`
      : detail;
  const text =
    body.kind === 'tool' ? `${body.title} ${output}` : body.kind === 'turn' ? (body.failure?.message ?? '') : body.text;
  return text
    .slice(0, MAX_PROSE_CHARS)
    .replace(ENCODED_BYTES, '…')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .toWellFormed()
    .normalize();
}

export function snippetOf(text: string, [term = '']: string[]): string {
  const start = Math.max(0, text.toLowerCase().indexOf(term.toLowerCase()) - SNIPPET_LEAD_CHARS);
  const end = start + SNIPPET_CHARS;
  const part = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
  return `${start > 0 ? '…' : ''}${part}${end < text.length ? '…' : ''}`;
}
