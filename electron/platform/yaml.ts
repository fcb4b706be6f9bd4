import { readFile, stat } from 'node:fs/promises';
import type * as Yaml from 'yaml';
import { z } from 'zod';
import { MusterError } from '../../shared/contract/errors';

const MAX_FILE_BYTES = 64_000;
const EXPECTED_FIELDS = 'expected fields, each as "name: value"';

/** The text of a file that a user wrote, with LF line endings. */
export async function readTextFile(path: string, maxBytes = MAX_FILE_BYTES): Promise<string> {
  const unreadable = ({ code }: NodeJS.ErrnoException): never => {
    throw new MusterError('unreadable', `${path} cannot be read (${code}).`);
  };
  const found = await stat(path).catch(unreadable);
  if (!found.isFile() || found.size > maxBytes)
    throw new MusterError('invalid', `${path} must be a file of at most ${maxBytes / 1000} kB.`);
  const text = new TextDecoder().decode(await readFile(path).catch(unreadable));
  if (text.includes('\0')) throw new MusterError('invalid', `${path} must be saved as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}

/** `toolCalls`, `tool-calls` and `Tool calls` are one name. */
export const isSameWord = (a: unknown, b: unknown): boolean => {
  const [first, second] = [a, b].map((word) => String(word).toLowerCase().replace(/[-_ ]/g, ''));
  return first === second;
};

/** An object whose field names can be in any letter case. An empty field counts as absent. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
  { ignoresOthers = false } = {},
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const names = Object.keys(shape);
  return z.preprocess((given, context) => {
    const known: Record<string, unknown> = {};
    const refuse = (message: string, key?: string): void =>
      context.addIssue({ code: 'custom', message, path: key === undefined ? [] : [key], params: { isWhole: true } });
    if (typeof given !== 'object' || Array.isArray(given)) return refuse(EXPECTED_FIELDS);
    for (const [key, value] of Object.entries(given ?? {})) {
      const name = names.find((candidate) => isSameWord(candidate, key));
      if (name && name in known) refuse(`${name} is given twice`, key);
      else if (name) known[name] = value || undefined;
      else if (!ignoresOthers) refuse(`there is no field "${key}"; the fields are ${names.join(', ')}`, key);
    }
    return known;
  }, z.object(shape));
}

/** A list, or one value, or several with commas between them. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const split = (text: string): string[] => text.split(/[,\n]/).flatMap((part) => part.trim() || []);
  return z.preprocess((given) => (typeof given === 'string' ? split(given) : [given ?? []].flat()), z.array(item));
}

export function oneOf<Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  const known = (given: unknown): unknown => words.find((word) => isSameWord(word, given)) ?? given;
  return z.preprocess(known, z.enum(words, `must be one of ${words.join(', ')}`));
}

/** The offset in the text of the deepest part of the path that is present. */
function offsetOf(yaml: typeof Yaml, node: unknown, [step, ...rest]: PropertyKey[]): number | undefined {
  const { isMap, isNode, isSeq } = yaml;
  if (step === undefined) return undefined;
  if (typeof step === 'number') {
    const item = isSeq(node) ? node.items[step] : node;
    return offsetOf(yaml, item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  const pairs = isMap(node) ? node.items : [];
  const pair = pairs.find(({ key }) => String(key) === step) ?? pairs.find(({ key }) => isSameWord(key, step));
  return offsetOf(yaml, pair?.value, rest) ?? (isNode(pair?.key) ? pair.key.range?.[0] : undefined);
}

/** Parses a user's YAML. Every value is a string, since `check: true` is a command. An error names its file, line and field. */
export async function parseYaml<Value>(schema: z.ZodType<Value>, text: string, path: string): Promise<Value> {
  const yaml = await import('yaml');
  const { isMap, isScalar, LineCounter, parseDocument } = yaml;
  const lineCounter = new LineCounter();
  const refuse = (offset: number | undefined, cause: string): never => {
    throw new MusterError('invalid', `${path}, line ${lineCounter.linePos(offset ?? 0).line}: ${cause}.`);
  };
  const document = parseDocument(text.replaceAll('\u00a0', ' '), {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
  });
  const { contents, errors } = document;
  if (errors[0]) refuse(errors[0].pos[0], errors[0].message);
  const isEmpty = contents === null || (isScalar(contents) && contents.value === '');
  if (!isEmpty && !isMap(contents)) refuse(contents?.range[0], EXPECTED_FIELDS);

  const values = (isMap(contents) ? contents.items : []).map(({ key, value }) => {
    try {
      return [String(key), value?.toJS(document)];
    } catch (error) {
      const cause = (error as Error).message.replace(/\.$/, '');
      return refuse(key?.range[0], `${key}: ${cause}; a value that starts with * needs quotes`);
    }
  });
  const { data, error } = schema.safeParse(Object.fromEntries(values), {
    error: (issue) => (issue.code === 'invalid_type' ? (issue.input ? 'must be one value' : 'is missing') : undefined),
  });
  const [issue] = error?.issues ?? [];
  if (!issue) return data as Value;
  const field = issue.path.filter((step) => typeof step === 'string');
  const isWhole = issue.code === 'custom' && issue.params?.isWhole;
  const within = issue.message === EXPECTED_FIELDS ? field : field.slice(0, -1);
  const subject = isWhole ? within.map((name) => `${name}: `).join('') : `${field.join('.')} `;
  return refuse(offsetOf(yaml, contents, issue.path), subject + issue.message);
}

/** The front matter keeps its position in the file, so that an error has the right line number. */
export function splitFrontMatter(text: string, path: string): { front: string; body: string } {
  const [opening] = /^\s*---+[ \t]*\n/.exec(`${text}\n`) ?? [];
  if (!opening) return { front: '', body: text };
  const rest = text.slice(opening.length);
  const closing = /^(?:---+|\.\.\.)[ \t]*$/m.exec(rest);
  const blanks = opening.replace(/[^\n]/g, '');
  if (!closing)
    throw new MusterError(
      'invalid',
      `${path}, line ${blanks.length}: the front matter that starts here has no closing ---.`,
    );
  return { front: blanks + rest.slice(0, closing.index), body: rest.slice(closing.index + closing[0].length) };
}

/** Users write `#general` and sentences with a colon, which YAML would take for a comment and for an error. */
export function normalizeYaml(yaml: string): string {
  const withoutSigns = (list: string): string =>
    (list.startsWith('#') ? list.replace(/ +#(?=\S)/g, ' , #') : list).replace(/(?<=^|[[,] *)#(?=\S)/g, '');
  return yaml
    .replace(
      /^([ -]*(?:channels|publish) *: *| *- +(?=#\S+ *$))(.*)$/gim,
      (_, key: string, list: string) => key + withoutSigns(list),
    )
    .replace(
      /^([ -]*(?:description|prompt) *: +)([[{*@`].*|[^\s"'|>].*(?:: | #\S).*)$/gim,
      (_, key: string, text: string) => key + JSON.stringify(text.trimEnd()),
    );
}
