// Describes what scripts and agents rely on in a checkout: its commands, its MCP tools and the JSON that it prints.
import { join } from 'node:path';
import { runnerImport } from 'vite';
import { readOutputSchemas } from './output-schemas.ts';

/** Node cannot import the sources itself, since their imports have no file endings. */
const importSource = async (folder, path) =>
  (await runnerImport(join(folder, path), { root: folder, logLevel: 'error' })).module;

function describeFlag({ short, required, optional, variadic, mandatory, argChoices }) {
  const value = required ? 'required' : optional ? 'optional' : 'none';
  return { short, value, isVariadic: variadic || undefined, isRequired: mandatory || undefined, choices: argChoices };
}

function describeArgument(argument) {
  const { required, variadic, argChoices } = argument;
  return {
    name: argument.name(),
    isVariadic: variadic || undefined,
    isRequired: required || undefined,
    choices: argChoices,
  };
}

/** A command and those below it, under each name that they can be typed with. */
function describeCommand(command, path) {
  const described = {
    arguments: command.registeredArguments.map(describeArgument),
    flags: Object.fromEntries(command.options.map((option) => [option.long ?? option.short, describeFlag(option)])),
    // Commander has no getter for this.
    defaultCommand: command._defaultCommandName ?? undefined,
  };
  const below = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].flatMap((name) => describeCommand(child, `${path} ${name}`)),
  );
  return [[path, described], ...below];
}

/** Descriptions are wording, which may change. */
function describeTool({ input }) {
  const { $schema: _, ...schema } = input.toJSONSchema({
    io: 'input',
    override: ({ jsonSchema }) => delete jsonSchema.description,
  });
  return schema;
}

/** `hostCommands` names the results to describe, as an earlier surface has them. */
export async function readSurface(folder, hostCommands = undefined) {
  const { buildProgram } = await importSource(folder, 'electron/cli/program.ts');
  const declarations = await importSource(folder, 'test/unit/declarations.ts');
  return {
    commands: Object.fromEntries(describeCommand(buildProgram('0'), 'muster')),
    tools: Object.fromEntries(declarations.declaredTools.map((tool) => [tool.name, describeTool(tool)])),
    ...readOutputSchemas(folder, declarations, hostCommands),
  };
}
