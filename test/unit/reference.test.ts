// `npx vitest run reference -u` writes docs/reference.md anew.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { EXAMPLES } from '../../electron/cli/examples.ts';
import { buildProgram } from '../../electron/cli/program.ts';
import { DEED_OF } from '../../electron/features/mesh/gate.ts';
import { commandSchemas } from '../../electron/host/declarations.ts';
import { TOOLS } from '../../electron/transports/mcp/tools.ts';
import { checkout } from '../rig/rig.ts';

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

function toolRow([name, { description, input, group }]) {
  const { properties, required = [] } = z.toJSONSchema(input);
  const fields = Object.keys(properties).map((field) => `\`${field}${required.includes(field) ? '' : '?'}\``);
  return [`\`${name}\``, fields.join(', '), group, description];
}

const commands = () => withChildren(buildProgram('0')).filter((command) => command.name() !== 'help');

test('the reference has every command, flag and tool as it is', async () => {
  const parts = [
    '# Reference',
    'Every command, flag and MCP tool. It is written from the code, and a test fails when the two differ.\n[The `muster` command](cli.md) has what they have in common.',
    '## MCP tools',
    'An agent is offered the [groups](teams.md#tools) that it has a use for.',
    table(['Tool', 'Input', 'Group', 'Does'], Object.entries(TOOLS).map(toolRow)),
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

test('every entry of the command table is called through some door', () => {
  const doors = [
    'electron/cli',
    'electron/desktop',
    'electron/transports/mcp',
    'electron/transports/socket',
    'electron/features/mesh',
    'renderer',
  ];
  const files = doors.flatMap((door) =>
    readdirSync(join(checkout, door), { recursive: true }).map((name) => join(checkout, door, name)),
  );
  const source = files.flatMap((path) => (/\.tsx?$/.test(path) ? readFileSync(path, 'utf8') : [])).join();
  const isCalled = (name) =>
    source.includes(`'${name}'`) || source.includes(`\`${name.split('.')[0]}.\${`) || name in DEED_OF;
  expect(Object.keys(commandSchemas).filter((name) => !isCalled(name))).toEqual([]);
});
