// Carries a refactor's new names and imports over to the base's tests, which could not even load without them.
import { posix } from 'node:path';
import type { FileChange, Line } from '../flags/change';
import { isCode, isSource, isTest } from '../flags/paths';
import { codeOf } from '../flags/syntax';

const WORD = /[A-Za-z_$][\w$]*/g;
const DECLARATION = new RegExp(
  [
    String.raw`\b(?:def|function\*?|class|fn|func|type|interface|enum|struct|trait) +(?:\([^)\n]*\) *)?([\w$]+)`,
    String.raw`^(?:(?:export|pub|const|let|var|static) +|(?:module\.)?exports\.)*([\w$]+) *(?::[^=\n]+)?=(?!=)`,
    String.raw`^[ \t]+(?:(?:static|async|get|public) +)*([\w$]+)\([^)\n]*\)(?::[^{\n]+)? *\{`,
  ].join('|'),
  'gm',
);
const IMPORT = new RegExp(
  [
    String.raw`^import\s[\w$\s{},*]*["'][^"'\n]+["'].*`,
    String.raw`^(?:const|let|var) [\w$\s{},:]+= *(?:require|await import)\(.*`,
    String.raw`^(?:from \S+ )?import (?:\([^)]*\)|.*)`,
    '^use [^;]+;',
  ].join('|'),
  'gm',
);

const declaredIn = (path: string, text: string): Set<string> =>
  new Set([...codeOf(path, text).matchAll(DECLARATION)].flatMap((match) => match.slice(1).filter(Boolean)));

const stemOf = (path: string): string => {
  const { name, dir } = posix.parse(path);
  return /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) : name;
};

const mentions = (text: string, names: Set<string>): boolean =>
  (text.match(/[\w$-]+/g) ?? []).some((word) => names.has(word));

/** Imports that were written in the file `from`, as the file `to` needs them. */
const relativeTo = (to: string, from: string, imports: string): string =>
  imports.replace(/(?<=["'])\.\.?\/[^"']*/g, (target) => {
    const path = posix.relative(posix.dirname(to), posix.join(from, '..', target));
    return path.startsWith('../') ? path : `./${path}`;
  });

/** What the source has lost and gained: the names that a file declares, and the names of files. */
export class Renames {
  private readonly lost = new Set<string>();
  private readonly gained = new Set<string>();
  private readonly newNames = new Map<string, string>();

  constructor(files: FileChange[]) {
    for (const { path, oldPath = path, status, before, after } of files.filter((file) => isSource(file.path))) {
      const [old, now] = [declaredIn(oldPath, before), declaredIn(path, after)];
      for (const name of old.difference(now)) this.lost.add(name);
      for (const name of now.difference(old)) this.gained.add(name);
      if (status === 'deleted' || status === 'renamed') this.lost.add(stemOf(oldPath));
      if (status === 'added' || status === 'renamed') this.gained.add(stemOf(path));
    }
    const tests = files.filter(({ path }) => isCode(path) && isTest(path));
    const added = tests.flatMap(({ addedLines }) => addedLines);
    this.pairNames(
      tests.flatMap(({ removedLines }) => removedLines),
      added,
    );
  }

  /** A test file of the base, with nothing changed but those names and their imports. */
  applyTo({ path, oldPath = path, before, after }: FileChange): string {
    if (!isCode(oldPath) || this.lost.size === 0) return before;
    const [old, now]: [string[], string[]] = [before.match(IMPORT) ?? [], after.match(IMPORT) ?? []];
    const outdated = old.filter((statement) => !now.includes(statement) && mentions(statement, this.lost));
    // A statement that has only lost a moved name still imports the others.
    const related = this.gained.union(
      new Set(outdated.flatMap((statement) => statement.match(/[\w$-]+(?=(\.\w+)?["']| import)/g) ?? [])),
    );
    const replacements = now
      .map((statement) => relativeTo(oldPath, path, statement))
      .filter((statement) => !old.includes(statement) && mentions(statement, related));
    const text = before.replace(IMPORT, (statement) => {
      if (replacements.length === 0 || !outdated.includes(statement)) return statement;
      return statement === outdated[0] ? replacements.join('\n') : '';
    });
    const code = codeOf(oldPath, text);
    return text.replace(WORD, (word, at: number) => (code.startsWith(word, at) && this.newNames.get(word)) || word);
  }

  /** A name has become another if a line of a test differs in nothing else. */
  private pairNames(removed: Line[], added: Line[]): void {
    const isChanged = (word: string): boolean => this.lost.has(word) !== this.gained.has(word);
    const shapeOf = ({ code }: Line): string =>
      code.replace(WORD, (word) => (isChanged(word) ? '§' : word)).replace(/\s/g, '');
    const namesIn = (line: Line | undefined): string[] => (line?.code.match(WORD) ?? []).filter(isChanged);
    const byShape = new Map(added.map((line) => [shapeOf(line), line]));
    for (const line of removed) {
      const now = namesIn(byShape.get(shapeOf(line)));
      for (const [at, name] of namesIn(line).entries())
        if (this.lost.has(name) && this.gained.has(now[at] ?? '')) this.newNames.set(name, now[at] ?? name);
    }
  }
}
