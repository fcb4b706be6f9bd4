import { nodeReport } from './node';
import { countTests, indentOf, loadError, type Outcome, type Position, type Reader, testAt } from './reader';
import type { TestCase } from './report';

const VERSION = /^TAP version \d+$/;
const PLAN = /^1\.\.(\d+)(?: #.*)?$/;
const POINT = /^ *(not )?ok(?: (\d+))?(?: -)?(?: (.*))?$/;
const MAX_DEPTH = 20;

/** Finds the run's lines. Its plan comes before its first test or after its last. */
function findRun({ lines, from, at }: Position): { first: number; end: number; isPartial: boolean } | undefined {
  const plan = PLAN.exec(lines[at] ?? '')?.[1];
  if (plan && plan !== '0') {
    let hasLast = false;
    for (let first = at - 1; first >= from && !PLAN.test(lines[first] ?? ''); first--) {
      const number = /^(?:not )?ok (\d+)/.exec(lines[first] ?? '')?.[1];
      hasLast ||= number === plan;
      if (hasLast && number === '1') return { first, end: at + 1, isPartial: false };
    }
    if (!/^(?:(?:not )?ok\b|# )/.test(lines[at + 1] ?? '')) return undefined;
  }
  let planned = Number(plan ?? Infinity);
  let seen = 0;
  let end = at + 1;
  let hasBlock = false;
  for (let next = end; next < lines.length; next++) {
    const line = lines[next] ?? '';
    const count = PLAN.exec(line)?.[1];
    if (VERSION.test(line) || (count && planned < Infinity)) break;
    // Details and subtests may follow the last test.
    if (seen >= planned) {
      hasBlock ||= line === '  ---' || Boolean(lines[next - 1]?.endsWith(' {'));
      if (!hasBlock || !/^[ }]/.test(line)) break;
    }
    if (count) planned = Number(count);
    else if (/^(?:not )?ok(?: \d| -|$)/.test(line)) seen++;
    else if (seen < planned && !/^ +(?:not )?ok \d/.test(line)) continue;
    end = next + 1;
    if (count && seen > 0) break;
  }
  return { first: at, end, isPartial: seen < planned };
}

/** Reads the YAML block under a test. */
function detailsAfter(lines: string[], at: number): { fields: string[]; last: number } {
  const opening = lines[at + 1] ?? '';
  if (opening.trimStart() !== '---') return { fields: [], last: at };
  const indent = opening.slice(0, -3);
  const fields: string[] = [];
  let last = at + 1;
  for (; last + 1 < lines.length && lines[last] !== `${indent}...`; last++) {
    const line = lines[last + 1] ?? '';
    if (line && !line.startsWith(indent)) break;
    fields.push(line.slice(indent.length));
  }
  return { fields, last };
}

function listedTests(lines: string[]): TestCase[] {
  /** The tests by depth. Subtests come before their parent, unless the parent opens a brace. */
  const levels: TestCase[][] = [];
  const braces: (TestCase & { depth: number })[] = [];
  const add = (test: TestCase, depth: number, isSuite: boolean, isFile = false): void => {
    const children = levels.splice(depth + 1).flat();
    const level = levels[depth] ?? [];
    levels[depth] = level;
    for (const child of children) {
      if (isFile) child.file = test.name;
      else child.suite = child.suite ? `${test.name} > ${child.suite}` : test.name;
      level.push(child);
    }
    // A suite is listed only when it failed and none of its tests did.
    const failsAlone = test.outcome === 'failed' && !children.some(({ outcome }) => outcome === 'failed');
    if (failsAlone || (children.length === 0 && !isSuite))
      level.push(isFile && failsAlone ? loadError(test.name) : test);
  };
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (line.trimStart() === '}' && braces.at(-1)?.depth === indentOf(line) / 4) {
      const { depth, ...test } = braces.pop() as (typeof braces)[number];
      add(test, depth, true, depth === 0 && /\.[cm]?[jt]sx?$/.test(test.name));
    }
    const point = POINT.exec(line);
    const depth = point ? indentOf(line) / 4 : 0;
    if (!point || !Number.isInteger(depth) || depth > MAX_DEPTH) continue;
    const [, not, number = '', text = ''] = point;
    const directive = /(?:^| )# (?:(skip|todo)|time=)/i.exec(text);
    const name = text.slice(0, directive?.index).replace(/\\([#\\])/g, '$1') || number;
    const outcome: Outcome = directive?.[1] ? 'skipped' : not ? 'failed' : 'passed';
    const { fields, last } = detailsAfter(lines, at);
    at = last;
    const test = testAt([name], outcome);
    const place = /^location: '(.+):(\d+):\d+'$/.exec(fields.find((field) => field.startsWith('location: ')) ?? '');
    if (place) Object.assign(test, { file: place[1], line: Number(place[2]) });
    if (directive && text.endsWith(' {')) braces.push({ ...test, depth });
    else add(test, depth, fields.includes("type: 'suite'"));
  }
  return levels.flat();
}

export const tap: Reader = {
  marker: new RegExp(`${VERSION.source}|${PLAN.source}`),
  read(position) {
    const run = findRun(position);
    if (!run) return undefined;
    const { lines } = position;
    const tests = listedTests(lines.slice(run.first, run.end));
    let end = run.end;
    while (lines[end]?.startsWith('# ')) end++;
    // Only node:test's summary is used. That of tape counts skipped tests as passed too.
    const summary = lines.slice(run.end, end).join();
    if (summary.includes('# cancelled ')) return { report: nodeReport(summary, tests), end };
    return { report: { ...countTests(tests), ...(run.isPartial && { isPartial: true }) }, end };
  },
};
