// Reads front matter that was written for another program, which accepts much that is not valid YAML.
import type * as Yaml from 'yaml';
import { readTextFile } from './yaml';

const MAX_FILE_BYTES = 1_000_000;
const FRONT_MATTER = /^\s*---+[ \t]*\n(.*?)(?:(?<=\n)---+|---+(?=[ \t]*(?:\n|$)))/s;

type Fields = Record<string, unknown>;

function parsed({ parse }: typeof Yaml, text: string): Fields | undefined {
  try {
    const value: unknown = parse(text, { uniqueKeys: false, logLevel: 'error' });
    return value && typeof value === 'object' && !Array.isArray(value) ? (value as Fields) : undefined;
  } catch {
    return undefined;
  }
}

/** The value of a field that is not valid YAML is the text after its name. */
function fieldIn(yaml: typeof Yaml, lines: string): Fields | undefined {
  const [, name, text = ''] = /^([\w-]+) *:(.*)/s.exec(lines) ?? [];
  return parsed(yaml, lines) ?? (name ? { [name]: text.trim() } : undefined);
}

export async function readFrontMatter(path: string): Promise<{ fields: Fields; body: string }> {
  return parseFrontMatter(await readTextFile(path, MAX_FILE_BYTES));
}

/** An error in one field does not affect the others. */
export async function parseFrontMatter(text: string): Promise<{ fields: Fields; body: string }> {
  const [whole = '', typed = ''] = FRONT_MATTER.exec(text) ?? [];
  const yaml = await import('yaml');
  const front = typed.replaceAll('\u00a0', ' ').replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
  const byField = (): Fields =>
    Object.assign({}, ...front.split(/^(?=[\w-]+ *:)/m).map((lines) => fieldIn(yaml, lines)));
  return { fields: parsed(yaml, front) ?? byField(), body: text.slice(whole.length) };
}
