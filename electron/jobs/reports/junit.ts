import { XMLParser } from 'fast-xml-parser';
import { nodeReport } from './node';
import { countTests, loadError, type Outcome, type Reader, testAt } from './reader';
import type { TestCase, TestReport } from './report';

type Attributes = Partial<Record<string, string>>;
/** An element keeps its children under its tag, and its attributes under ":@". */
type Element = Partial<Record<string, Element[]>> & { ':@'?: Attributes };

const START = /^(?:<\?xml[^>]*>)?<(testsuites?)(?:[ >/]|$)/;
const ENTITIES: Attributes = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

// Entities stay off, so that a document cannot define ones that expand without limit.
const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  processEntities: false,
  parseTagValue: false,
});

const decode = (text = ''): string =>
  text.replace(/&(?:([a-z]{2,4})|#(\d{1,6}|x[\da-fA-F]{1,5}));/g, (all, name?: string, code?: string) =>
    name ? (ENTITIES[name] ?? all) : String.fromCodePoint(Number(`0${code}`)),
  );

/** Names a test as its runner's text output does, since either may be read in a given run. */
function testOf(element: Element, suites: string[], isNode: boolean): TestCase {
  const child = (tag: string): Element | undefined => element.testcase?.find((each) => tag in each);
  const outcome: Outcome = child('skipped') ? 'skipped' : child('failure') || child('error') ? 'failed' : 'passed';
  const attributes = element[':@'] ?? {};
  const name = decode(attributes.name);
  const group = decode(attributes.classname);
  const file = decode(attributes.file) || undefined;
  if (isNode) return testAt([...suites, name], outcome, file);
  if (suites[0] === 'pytest') {
    const parts = (group || name).split('.');
    const classes = parts.splice(parts.findLastIndex((part) => !/^[A-Z]/.test(part)) + 1);
    const path = file ?? `${parts.join('/')}.py`;
    return !group && outcome === 'failed' ? loadError(path) : testAt([...classes, name], outcome, path);
  }
  // Vitest gives the file as the class.
  if (/\.[cm]?[jt]sx?$/.test(group) && group === suites[0])
    return name === group && outcome === 'failed' ? loadError(name) : testAt(name.split(' > '), outcome, group);
  const titles = group && group !== name ? [group] : suites;
  return { ...testAt([...titles, name], outcome, file), line: Number(attributes.line) || undefined };
}

export function readJunit(xml: string): TestReport | undefined {
  const tests: TestCase[] = [];
  const nodeSummary = /<!-- tests \d+ -->.*<!-- cancelled .*/s.exec(xml.slice(-500))?.[0];
  const visit = (elements: Element[], suites: string[]): void => {
    for (const element of elements) {
      if (element.testcase) tests.push(testOf(element, suites, Boolean(nodeSummary)));
      else if (element.testsuites) visit(element.testsuites, suites);
      else if (element.testsuite) visit(element.testsuite, [...suites, decode(element[':@']?.name)]);
    }
  };
  try {
    const roots: Element[] = parser.parse(xml);
    if (!roots.some((root) => root.testsuites ?? root.testsuite)) return undefined;
    visit(roots, []);
  } catch {
    // A run that was stopped leaves half a file.
    return undefined;
  }
  return nodeSummary ? nodeReport(nodeSummary, tests) : countTests(tests);
}

export const printedJunit: Reader = {
  marker: START,
  read({ fullLines, at }) {
    const closing = `</${START.exec(fullLines[at] ?? '')?.[1]}>`;
    for (let last = at; last < fullLines.length; last++) {
      const line = fullLines[last] ?? '';
      // Stopping at the next root keeps many unclosed ones from each being searched to the end.
      if (last > at && START.exec(line)?.[1] === closing.slice(2, -1)) break;
      if (!line.includes(closing)) continue;
      const report = readJunit(fullLines.slice(at, last + 1).join('\n'));
      return report && { report, end: last + 1 };
    }
    return undefined;
  },
};
