// access.txt records who may call what. To open a command to more callers, change its line there too.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentRuleFor, allows, peerRuleOf, remoteAccessOf } from '../../shared/contract/access.ts';
import { agentSchema } from '../../shared/contract/agents/schemas.ts';
import { declaredCommands } from './declarations.ts';

/** The required fields of the commands whose access depends on their input. */
const REQUIRED = {
  'agent.send': { agent: 'a', text: 'hi' },
  'agent.answer': { agent: 'a', decision: 'allow' },
  'agent.resume': { agent: 'a' },
  'agent.remove': { agent: 'a' },
  'agent.stop': { agent: 'a' },
  'agent.start': { provider: 'claude', cwd: '/shop' },
};
const USER_ONLY = '- - - - - - -';

/** By a command's name, or its name and some input, the other columns of its line. */
const recorded = new Map(
  readFileSync(join(import.meta.dirname, 'access.txt'), 'utf8')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => line.split(/ {2,}/))
    .map(([label, ...cells]) => [label, cells.join(' ')]),
);

function peerCell(access, input) {
  const rule = peerRuleOf(access);
  if (!rule || rule.refusal?.(input)) return undefined;
  return rule.needsAllWorkspaces?.(input) ? `${rule.permission}+all` : rule.permission;
}

function declaredCells(label) {
  const [name, variant = '{}'] = label.split(' ');
  const command = declaredCommands.find((one) => one.name === name);
  if (!command) return 'not declared';
  const { access, input: schema, output } = command;
  const input = name in REQUIRED ? schema.parse({ ...REQUIRED[name], ...JSON.parse(variant) }) : {};
  const agent = agentRuleFor(access, input);
  const peer = peerCell(access, input);
  const cells = [
    typeof agent === 'string' && agent,
    allows(access.device, input) && 'yes',
    peer,
    access.mirror && 'yes',
    remoteAccessOf(access) && (allows(access.remoteForAgents, input) ? 'user+agent' : 'user'),
    access.immediate && 'yes',
    peer && output === agentSchema && 'agent',
  ];
  return cells.map((cell) => cell || '-').join(' ');
}

test('each command has the access that the table records, and one that is not in it is for the user alone', () => {
  const labels = [...new Set([...recorded.keys(), ...declaredCommands.map(({ name }) => name)])];
  const table = (cellsOf) => Object.fromEntries(labels.map((label) => [label, cellsOf(label)]));
  expect(table(declaredCells)).toEqual(table((label) => recorded.get(label) ?? USER_ONLY));
});

test('a command whose access depends on its input has lines for that input', () => {
  const isComputed = (rule) => typeof rule === 'function';
  const computed = declaredCommands.filter(({ access }) =>
    Object.values({ ...access, ...peerRuleOf(access) }).some(isComputed),
  );
  const hasVariant = (name) => name in REQUIRED && [...recorded.keys()].some((label) => label.startsWith(`${name} {`));
  expect(computed.map(({ name }) => name).filter((name) => !hasVariant(name))).toEqual([]);
});
