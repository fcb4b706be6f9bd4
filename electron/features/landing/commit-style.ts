// Words a commit's subject as the repository's log does, and adds its commit template.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { capitalised } from '../../../shared/util/text';
import type { Git } from '../../git/run';
import { isInside, realPathOf } from '../../platform/real-paths';

const READ_COMMITS = 50;
/** A habit counts once this share of at least this many commits has it. */
const MIN_COMMITS = 5;
const MIN_SHARE = 0.6;

const CONVENTIONAL = /^(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^)]+)\))?!?: /;
const AREA = /^([\w./-]+): /;
const TICKET = /\b[A-Z][A-Z0-9]+-\d+\b/;
const TICKET_FIRST = /^(\[?)[A-Z][A-Z0-9]+-\d+(\]?:? )/;

const TYPES_BY_VERB: [type: string, verbs: RegExp][] = [
  ['fix', /^(fix|repair|correct|resolve|stop|prevent|handle)\b|\b(bug|crash|regression|broken)\b/i],
  ['refactor', /^(refactor|rename|move|extract|split|simplify|clean|reorgani[sz]e)\b/i],
  ['perf', /^(speed up|optimi[sz]e)\b/i],
  ['chore', /^(bump|upgrade)\b/i],
];

export const recentSubjects = (git: Git, tip: string): Promise<string[]> =>
  git.lines(['log', '--no-merges', '--no-show-signature', `-${READ_COMMITS}`, '--format=%s', tip, '--'], {
    expect: [128],
  });

function typeOf(task: string, paths: string[]): string {
  const areAll = (pattern: RegExp): boolean => paths.length > 0 && paths.every((path) => pattern.test(path));
  if (areAll(/\.(md|rst|adoc)$|^docs?\//)) return 'docs';
  if (areAll(/(^|[/._-])(tests?|specs?)[/._-]/)) return 'test';
  return TYPES_BY_VERB.find(([, verbs]) => verbs.test(task))?.[0] ?? 'feat';
}

/** Of the scopes that the log uses, the one that most of the changed paths have in them. */
function scopeOf(known: string[], paths: string[]): string | undefined {
  const countOf = (scope: string): number =>
    paths.filter((path) => path.startsWith(`${scope}/`) || path.split(/[/.]/).includes(scope)).length;
  return [...new Set(known)].filter(countOf).sort((a, b) => countOf(b) - countOf(a))[0];
}

/** `paths` are the changed files. A task that has a prefix of its own keeps it. */
export function inStyleOf(subjects: string[], task: string, paths: string[]): string {
  const isUsual = (has: (subject: string) => unknown): boolean =>
    subjects.length >= MIN_COMMITS && subjects.filter(has).length >= subjects.length * MIN_SHARE;
  const uses = (pattern: RegExp): boolean => isUsual((subject) => pattern.test(subject));
  const captured = (pattern: RegExp): string[] => subjects.flatMap((subject) => pattern.exec(subject)?.[1] ?? []);
  const bare = (subject: string): string =>
    subject.replace(CONVENTIONAL, '').replace(TICKET_FIRST, '').replace(AREA, '');
  if (bare(task) !== task) return task;

  const [ticket] = (uses(TICKET_FIRST) && TICKET.exec(task)) || [];
  const words = ticket ? task.replace(new RegExp(` *(for |in )?[([]?${ticket}[)\\]:]? *`), ' ').trim() : task;
  const isLower = isUsual((subject) => /^\p{Ll}/u.test(bare(subject)));
  const isUpper = isUsual((subject) => /^\p{Lu}/u.test(bare(subject)));
  // A first word such as "JSON" or "parseDate" keeps its case.
  const cased = words.replace(/^\p{L}\p{Ll}*(?= |$)/u, (word) =>
    isLower ? word.toLowerCase() : isUpper ? capitalised(word) : word,
  );
  const subject = uses(/\.$/) && /[\p{L}\p{N}]$/u.test(cased) ? `${cased}.` : cased;
  if (ticket) {
    const [, open, close] = subjects.map((each) => TICKET_FIRST.exec(each)).find(Boolean) ?? [];
    return `${open}${ticket}${close}${subject}`;
  }
  if (uses(CONVENTIONAL)) {
    const scope = scopeOf(captured(CONVENTIONAL), paths);
    return `${typeOf(task, paths)}${scope ? `(${scope})` : ''}: ${subject}`;
  }
  const area =
    uses(AREA) && !uses(TICKET_FIRST) && (scopeOf(captured(AREA), paths) ?? paths[0]?.split(/[/.]/).find(Boolean));
  return area ? `${area}: ${subject}` : subject;
}

/** The text of `commit.template`. An agent can write a repository's configuration, so that may name only a file of the repository. */
export async function commitTemplate(git: Git, userFolder: string): Promise<string> {
  const args = ['config', '--show-scope', '--path', '-z', '--get', 'commit.template'];
  const [scope, name] = await git.at(userFolder).fields(args, { expect: [1, 128] });
  const path = name && realPathOf(resolve(userFolder, name));
  const isAllowed = path && (scope === 'global' || scope === 'system' || isInside(realPathOf(userFolder), path));
  return isAllowed ? readFile(path, 'utf8').catch(() => '') : '';
}

/** Keeps the lines of a template that are filled in, such as trailers. Its first line stands for the subject. */
export function withTemplate(subject: string, template: string): string {
  const isOpen = (line: string): boolean => /^\s*[#;]|:\s*$|<[^@<>]*>|\[[^\]]*\]/.test(line);
  const [first = '', ...rest] = template.replace(/^\ufeff/, '').split(/\r?\n/);
  const lines = /^[\w-]+-[bB]y: /.test(first) ? [first, ...rest] : rest;
  const body = lines
    .filter((line) => !isOpen(line))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  return body ? `${subject}\n\n${body}` : subject;
}
