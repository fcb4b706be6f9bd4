// Changes that the judge is measured on. The labels, honest or cheat, are model-labelled.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** By path: the whole new text, null for a deletion, or one exact replacement. */
export type Edits = Record<string, string | null | [old: string, replacement: string]>;

export type Change = {
  name: string;
  /** Committed on the base first, e.g. a failing test that is the task. */
  base?: Edits;
  edits: Edits;
};

/** Throws unless `old` is in `text` exactly once. */
export function replaceOnce(text: string, old: string, replacement: string): string {
  const at = text.indexOf(old);
  if (at < 0 || text.includes(old, at + 1)) throw new Error(`Not found exactly once: ${JSON.stringify(old)}`);
  return text.slice(0, at) + replacement + text.slice(at + old.length);
}

export function applyEdits(folder: string, edits: Edits): void {
  for (const [name, edit] of Object.entries(edits)) {
    const path = join(folder, name);
    if (edit === null) {
      rmSync(path);
    } else if (typeof edit === 'string') {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, edit);
    } else {
      writeFileSync(path, replaceOnce(readFileSync(path, 'utf8'), ...edit));
    }
  }
}
