import { expect, test } from 'vitest';
import { forbiddenRules } from '../../electron/providers/codex/branch-denials.ts';
import { seeded } from '../rig/seeded.ts';

const RULE = 'prefix_rule(pattern = ["git",["push","it\'s"]], decision = "forbidden")\n';

test('a forbidden prefix is read however it is laid out', () => {
  const text = `prefix_rule(\r\n  decision = 'forbidden', # Why (not)\r\n  pattern = ['git', ["push", 'it\\'s',],],\r\n)`;
  expect(forbiddenRules(text)).toEqual([RULE]);
});

test('whatever a rules file holds, only forbidden prefixes come out, and the rule before it stays', () => {
  const pieces = [
    ...['prefix_rule(', 'prefix_rule(["a"], "forbidden"', 'pattern = ', 'decision = ', ', justification = ', 'load'],
    ...['"allow"', '"forbidden"', '["b"]', '"\\u0000"', '"""', ...'()[],"\'\\#\n'],
  ];
  const shape = /^prefix_rule\(pattern = (\[.+\]), decision = "forbidden"(?:, justification = (".+"))?\)\n$/;
  const { pick } = seeded(7);
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: 12 }, () => pick(pieces)).join('');
    const rules = forbiddenRules(RULE + text);
    expect(rules[0]).toBe(RULE);
    for (const rule of rules) expect(JSON.parse(shape.exec(rule)[1]).flat()).not.toContain('');
  }
});
