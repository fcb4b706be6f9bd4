// How programs word a failed file access or connection, and what such a line names.

export type Failure = 'read-only' | 'missing' | 'denied' | 'not-permitted' | 'connection' | 'docker' | 'ssh-agent';

/** The first that matches a line is its failure. */
const WORDS: [Failure, RegExp][] = [
  [
    'docker',
    /connect to the docker (daemon|api)|working container runtime|valid docker environment|server API version/i,
  ],
  ['ssh-agent', /connection to your authentication agent|error connecting to agent|couldn't get agent socket/i],
  ['read-only', /read-only file ?system|\bEROFS[:,]|failed to write file/i],
  ['connection', /ECONNREFUSED|connection refused|(failed to|could not|couldn't|can't|unable to) connect/i],
  ['not-permitted', /operation not permitted|\bEPERM\b/i],
  ['denied', /permission denied|\bEACCES\b|denied by your permission settings/i],
  ['missing', /no such file|\bENOENT\b|does not exist|(file|path) not found|directory nonexistent|can't cd to/i],
];
/** An apostrophe in a name is escaped for the shell, or else stands between two letters. */
const QUOTED = /(?<![\p{L}\w])(?:'((?:'\\''|(?<=\p{L})'(?=\p{L})|[^'])+)'|"([^"]+)"|`([^`']+)[`']|‘([^‘’]+)’)/gu;
const PATH_START = /(?<=^|[\s=(>])(?:~|\$HOME|\$\{HOME\}|\.{1,2})?\//;
const LOOPBACK_PORT =
  /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?)["')]{0,2}(?:[:/]|,? port[ =]|, | -p ?| \([\d.:]{3,9}\),? port | )(\d{1,5})\b/gi;
const MAKES_FOLDER = /mkdir|makedirs|create (leading |work tree )?dir|make dir/i;
const WRITES = /\b(creat|touch|writ|mkdir|remov|unlink|renam)/i;

export function failureIn(line: string): { failure: Failure; words: RegExp } | undefined {
  const found = WORDS.find(([, words]) => words.test(line));
  return found && { failure: found[0], words: found[1] };
}

/** With no UTF-8 locale, coreutils writes an accent as octal bytes, which it may put in quotes of their own. */
const withAccents = (text: string): string =>
  text
    .replace(/'\$'((?:\\[0-3][0-7]{2})+)(?:''|(?='))/g, '$1')
    .replace(/(?:\\[23][0-7]{2})+/g, (bytes) =>
      Buffer.from(bytes.match(/\d+/g)?.map((byte) => Number.parseInt(byte, 8)) ?? []).toString(),
    );

const quotedIn = (text: string): string[] =>
  [...withAccents(text).matchAll(QUOTED)].map((match) => match.slice(1).join('').replaceAll("'\\''", "'"));

/** The words of a command or a sentence that are plainly paths, last first. */
export function pathsIn(text: string): string[] {
  const words = text.split(/[\s'"`‘’=<>;|&(),]+/).map((word) => word.replace(/[.:]$/, ''));
  return [...words, ...quotedIn(text)].filter((word) => word.search(PATH_START) === 0).reverse();
}

/** What the line may be about, likeliest first. `words` are those of its failure. */
export function subjectsOf(line: string, words: RegExp): string[] {
  const quoted = quotedIn(line).reverse();
  // The usual form is `program: verb path: error`. zsh puts the path last.
  const fields = line.trim().split(': ');
  const at = fields.findIndex((field) => words.test(field));
  const beside = [fields[at + 1], at > 1 || fields[0]?.includes(' ') ? fields[at - 1] : undefined];
  const bare = beside.flatMap((field) => {
    if (!field || quotedIn(field).length > 0) return [];
    const start = field.search(PATH_START);
    return start < 0 ? field.slice(field.lastIndexOf(' ') + 1) : field.slice(start);
  });
  return [...quoted, ...bare, ...pathsIn(fields[at] ?? '')];
}

export const loopbackPortsIn = (text: string): number[] =>
  [...text.matchAll(LOOPBACK_PORT)].map(([, port]) => Number(port));

export const makesFolder = (text: string): boolean => MAKES_FOLDER.test(text);

/** Paths are left out, since a name may hold any word. */
export const speaksOfWriting = (line: string): boolean =>
  line.split(' ').some((word) => !word.includes('/') && WRITES.test(word));

/** The folders that a command line goes to, in order. */
export const foldersEnteredBy = (command: string): string[] =>
  [...command.matchAll(/(?:^|[;&('"] ?)cd (?:'([^']+)'|"([^"]+)"|([^\s;&|)'"]+))/g)].map((match) =>
    match.slice(1).join(''),
  );
