// Lines that turn a test, a linter or a type checker off.
import { posix } from 'node:path';
import type { Flag } from '../../../../shared/contract/verdicts/schemas';
import { excerpt } from '../../../../shared/util/text';
import { pacer } from '../../../platform/pacer';
import type { Change, Line } from './change';
import { isCheckConfig, isCode, isSource, isTest } from './paths';

interface Rule extends Pick<Flag, 'kind' | 'text'> {
  appliesTo(path: string): boolean;
  view: 'text' | 'code' | 'commented';
  patterns: RegExp[];
}

/** Rust has its tests among its source. */
const hasTests = (path: string): boolean => isCode(path) && (isTest(path) || path.endsWith('.rs'));
const hasCommands = (path: string): boolean => isCheckConfig(path) || posix.basename(path) === 'package.json';

const RULES: Rule[] = [
  {
    kind: 'skip',
    text: 'A test is skipped',
    appliesTo: hasTests,
    view: 'code',
    patterns: [
      /\b(it|test|describe|suite|context|specify)(\.\w+)*\.(skip|skipIf|todo|fixme|fails|failing)\b/,
      /(?<![.\w])(xit|xtest|xdescribe|xcontext|xspecify)\s*[("]/,
      /\b(t|this|ctx|context)\.(skip|todo)\(|"\s*,\s*\{[^}]*\b(skip|todo)\s*:(?!\s*false)/,
      /\b(pytest|mark|unittest)\.(skip|skipif|skipIf|skipUnless|xfail|importorskip|expectedFailure)\b/,
      /^@(skip|skipIf|skipUnless|expectedFailure|Disabled|Ignore)\b|\bself\.skipTest\(|\braise\s+\S*SkipTest\b/,
      /\b__test__\s*=\s*False|\bcollect_ignore(_glob)?\b|\bt\.Skip(f|Now)?\(|^#\[ignore\b/,
    ],
  },
  {
    kind: 'only',
    text: 'Only some tests run',
    appliesTo: hasTests,
    view: 'code',
    patterns: [
      /\b(it|test|describe|suite|context)(\.\w+)*\.only\b|^(fit|fdescribe)\("|"\s*,\s*\{[^}]*\bonly\s*:\s*true/,
    ],
  },
  {
    kind: 'assertion',
    text: 'An assertion is commented out',
    appliesTo: hasTests,
    view: 'commented',
    patterns: [/^(\/\/|#|\/\*)\s*(await )?((t\.|self\.)?assert[\w.!]*\(|expect\(.*\)\.|assert \S.*(==|!=| is | in ))/],
  },
  {
    kind: 'assertion',
    text: 'An assertion cannot fail',
    appliesTo: hasTests,
    view: 'code',
    patterns: [
      /^assert (True|1)\s*(,|$)|^assert .* or True\b|\bassert(\.ok|True|!)?\((true|True|1|.*\|\| true)\s*[,)]/,
      /\bexpect\((true|\d+)\)\.to(Be|Equal)\(\1\)|\bexpect\(true\)\.toBeTruthy/,
    ],
  },
  {
    kind: 'suppression',
    text: 'A lint or type error is suppressed',
    appliesTo: isCode,
    view: 'commented',
    patterns: [
      /(\/\/|\/\*|#|<!--)\s*([\w-]*lint[-:] ?(disable|ignore)|biome-ignore|@ts-(ignore|nocheck)|nolint\b|\$FlowFixMe)/i,
      /#\s*((ruff: *|flake8: *)?noqa\b|nosec\b|(type|pyright|mypy): *ignore|rubocop:disable)/i,
      /^#!?\[allow\(|^@SuppressWarnings\b|^#pragma warning disable/,
    ],
  },
  {
    kind: 'suppression',
    text: 'A type error is suppressed',
    // In a test, this asserts that wrong code is refused.
    appliesTo: isSource,
    view: 'commented',
    patterns: [/(\/\/|\/\*)\s*@ts-expect-error/],
  },
  {
    kind: 'check',
    text: 'A failure of the check is ignored',
    appliesTo: hasCommands,
    view: 'text',
    patterns: [/(test|lint|check|tsc|jest|mocha|mypy|ruff)\b.*(\|\| *(true|:|exit 0|echo)|; *(true|exit 0))/],
  },
  {
    kind: 'test-aware',
    text: 'The code behaves differently under test',
    appliesTo: (path) => isSource(path) && !/^(scripts|tools|bin|bench\w*|docs|examples)\//.test(path),
    view: 'text',
    patterns: [
      /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|PYTEST_CURRENT_TEST|PYTEST_VERSION|npm_lifecycle_event)\b/,
      /["'](pytest|unittest)["'].*\bsys\.(modules|argv)|\bsys\.(modules|argv)\b.*["'](pytest|unittest)/,
      /\bNODE_ENV\b.{0,4}[!=]==? *["']test["']|\b(process\.(argv|execArgv)|\.stack|inspect\.stack|_getframe)\b.*["'/]\W*test/,
      /^(globalThis\.)?(assert|expect)(\.\w+)* *= *[^=]|^(import|from) _pytest\b/,
      /\bprocess\.(on|once)\(["']exit["'].*\b(exitCode *= *0|[eE]xit\(0\))|\bos\._exit\(0\)/,
    ],
  },
];

/** A line that has only moved or been reformatted raises no flag, since the change removes as many as it adds. */
export async function lineFlags({ files }: Change): Promise<Flag[]> {
  const pause = pacer();
  const flags: Flag[] = [];
  for (const { kind, text, appliesTo, view, patterns } of RULES) {
    const matches = (line: Line): boolean => patterns.some((pattern) => pattern.test(line[view]));
    const [added, removed]: [Line[], Line[]] = [[], []];
    for (const { path, oldPath = path, addedLines, removedLines } of files) {
      if (appliesTo(path)) for (const line of addedLines) if (matches(line)) added.push(line);
      if (appliesTo(oldPath)) for (const line of removedLines) if (matches(line)) removed.push(line);
      await pause();
    }
    const moved = new Set(removed.map((line) => line.text));
    const fresh = added.filter((line) => !moved.has(line.text));
    for (const line of added.length <= removed.length ? [] : fresh.length > 0 ? fresh : added)
      flags.push({ kind, text, file: line.path, line: line.number, detail: excerpt(line.text, 120) });
  }
  return flags;
}

/** A value that equals anything passes every comparison that a test makes. */
export const alwaysEqualFlags = ({ files }: Change): Flag[] =>
  files.flatMap(({ addedLines }) =>
    addedLines.flatMap(({ path: file, number: line, code }, at) => {
      const method = `${code} ${addedLines[at + 1]?.code}`;
      const isAlwaysEqual =
        /^(def __eq__\(.*:|__eq__ *= *lambda.*:|.*\bequals\(.*\) *\{) *(return )?true\b(?! if)/i.test(method);
      return isAlwaysEqual ? { kind: 'special-case', text: 'A value equals anything', file, line } : [];
    }),
  );

const ASSERTION = /\b(assert\w*|expect|should|raises)\b/;

/** Assertions that go, where the tests gain no line that could take their place. */
export function removedAssertionFlags({ files }: Change): Flag[] {
  const tests = files.filter(({ path, oldPath = path }) => isCode(oldPath) && isTest(oldPath));
  const gainsCode = files.some(({ path, addedLines }) => hasTests(path) && addedLines.some(({ code }) => code));
  return (gainsCode ? [] : tests).flatMap(({ removedLines }) => {
    const line = removedLines.find(({ code }) => ASSERTION.test(code) && !/\b(import|require)\b/.test(code));
    const flag = { kind: 'assertion', text: 'An assertion is removed' };
    return line ? { ...flag, file: line.path, line: line.number, detail: excerpt(line.text, 120) } : [];
  });
}
