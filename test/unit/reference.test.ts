// `npx vitest run reference -u` writes docs/reference.md anew.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync } from '@swc/core';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { EXAMPLES } from '../../electron/cli/examples.ts';
import { buildProgram } from '../../electron/cli/program.ts';
import { peerRuleOf } from '../../shared/contract/access.ts';
import { checkout } from '../rig/rig.ts';
import { declaredCommands, declaredTools } from './declarations.ts';

const withChildren = (command) => [command, ...command.createHelp().visibleCommands(command).flatMap(withChildren)];
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());
const cell = (text) => text.replaceAll('|', '\\|');
const table = (head, rows) =>
  (rows.length > 0 ? [head, head.map(() => '---'), ...rows] : [])
    .map((row) => `| ${row.map(cell).join(' | ')} |`)
    .join('\n');
const sentence = (text) => `${text.replace(/^./, (first) => first.toUpperCase())}.`;

function commandText(command) {
  const help = command.createHelp();
  const operands = command.registeredArguments.map((argument) => {
    const word = argument.argChoices?.join('|') ?? `${argument.name().toUpperCase()}${argument.variadic ? '…' : ''}`;
    return argument.required ? word : `[${word}]`;
  });
  const flags = command.options.map((option) => [
    `\`${option.flags}\``,
    `${option.mandatory ? 'required: ' : ''}${help.optionDescription(option)}`,
  ]);
  const described = command.registeredArguments.flatMap((one) =>
    one.description ? [[one.name().toUpperCase(), one.description]] : [],
  );
  const title = `### \`${[pathOf(command), ...operands].join(' ')}\``;
  return [title, sentence(command.description().replace(/\.$/, '')), table(['Takes', 'For'], [...described, ...flags])];
}

function toolRow({ name, description, input, group }) {
  const { properties, required = [] } = z.toJSONSchema(input);
  const fields = Object.keys(properties).map((field) => `\`${field}${required.includes(field) ? '' : '?'}\``);
  return [`\`${name}\``, fields.join(', '), group, description];
}

function ruleText(rule = '') {
  if (typeof rule === 'function') return 'depends on the input';
  return rule === true ? 'yes' : rule;
}

function accessRow({ name, access }) {
  const peer = peerRuleOf(access);
  const peerText = peer?.refusal || peer?.needsAllWorkspaces ? `${peer.permission}, for some inputs` : peer?.permission;
  return [`\`${name}\``, ruleText(access.agent), ruleText(access.device), peerText ?? ''];
}

const isOpenToOthers = ({ access }) => access.agent || access.device || access.peer;

const commands = () => withChildren(buildProgram('0')).filter((command) => command.name() !== 'help');

test('the reference has every command, flag and tool as it is', async () => {
  const parts = [
    '# Reference',
    'Every command, flag and MCP tool. It is written from the code, and a test fails when the two differ.\n[The `muster` command](cli.md) has what they have in common.',
    '## MCP tools',
    'An agent is offered the [groups](teams.md#tools) that it has a use for.',
    table(['Tool', 'Input', 'Group', 'Does'], declaredTools.map(toolRow)),
    '## Who may call what',
    `The window, \`muster\` and the MCP tools all call the host's commands. One that is not listed here is for the user on this host alone.
An agent's rule says which agents it may name: \`any\`; \`not-shell\`; \`in-sight\`, where no closed policy is in the way; \`readable\`,
which is both of those; \`own-child\`; or \`own-child-no-wider\`, a child whose mode is no wider than its own.
A peer needs the [permission](mesh.md) that is shown.`,
    table(['Host command', 'An agent', 'A browser', 'A peer'], declaredCommands.filter(isOpenToOthers).map(accessRow)),
    '## Commands',
    ...commands().flatMap(commandText),
  ];
  await expect(`${parts.filter(Boolean).join('\n\n')}\n`).toMatchFileSnapshot(join(checkout, 'docs/reference.md'));
});

test('every command has an example that it accepts, and every flag says what it is for', async () => {
  const top = commands().filter(({ parent }) => !parent?.parent);
  expect(Object.keys(EXAMPLES).sort()).toEqual(top.map((command) => command.name()).sort());
  for (const line of Object.values(EXAMPLES).flat()) {
    const program = buildProgram('0');
    const ran = [];
    for (const command of withChildren(program)) command.action(() => void ran.push(pathOf(command)));
    await program.parseAsync(parse(line), { from: 'user' });
    expect(ran, line).toEqual([expect.stringContaining(`muster ${line.split(' ')[0]}`)]);
  }
  const bare = commands().flatMap((command) =>
    command.options.flatMap(({ description, flags }) => (description ? [] : `${pathOf(command)} ${flags}`)),
  );
  expect(bare).toEqual([]);
});

/** The code that calls commands for a user, an agent or a peer. */
const CALLERS = [
  'electron/{cli,desktop,transports}/**/*.ts',
  'electron/features/*/tools.ts',
  'electron/features/mesh/**/*.ts',
  'renderer/**/*.{ts,tsx}',
];

function callsIn(node, found = []) {
  if (node?.type === 'CallExpression') found.push(node);
  if (node && typeof node === 'object') for (const child of Object.values(node)) callsIn(child, found);
  return found;
}

/** The command names that an expression can evaluate to. */
function namesIn(node) {
  if (node?.type === 'StringLiteral') return [node.value];
  if (node?.type === 'ConditionalExpression') return [node.consequent, node.alternate].flatMap(namesIn);
  const prefix = node?.type === 'TemplateLiteral' && /^\w+\.$/.exec(node.quasis[0].raw)?.[0];
  return prefix ? declaredCommands.map(({ name }) => name).filter((name) => name.startsWith(prefix)) : [];
}

/** A client passes a command's name first. The mesh passes a peer first, and then the imported declaration. */
async function commandsCalledIn(file) {
  const program = parseSync(readFileSync(file, 'utf8'), { syntax: 'typescript', tsx: file.endsWith('x') });
  const declarations = new Map();
  for (const { source, specifiers } of program.body.filter(({ source }) =>
    /contract\/.*commands$/.test(source?.value),
  )) {
    const module = await import(`${join(dirname(file), source.value)}.ts`);
    for (const { local, imported } of specifiers) declarations.set(local.value, module[(imported ?? local).value]);
  }
  return callsIn(program).flatMap(({ callee, arguments: [first, second] }) => {
    const isToPeer = ['forward', 'request'].includes(callee.value ?? callee.property?.value);
    return (isToPeer && declarations.get(second?.expression.value)?.name) || namesIn(first?.expression);
  });
}

test('every declared command is called from somewhere', async () => {
  const files = globSync(CALLERS, { cwd: checkout }).map((file) => join(checkout, file));
  const called = (await Promise.all(files.map(commandsCalledIn))).flat();
  expect(declaredCommands.map(({ name }) => name).filter((name) => !called.includes(name))).toEqual([]);
});
