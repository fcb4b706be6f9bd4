// Turns the declared outputs of a checkout's commands into JSON Schemas.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

/** The CLI reads these results and never prints them. */
const NEVER_PRINTED = ['host.snapshot', 'mesh.serverCommand'];

/** Whether `muster` calls the command, by its name or by a template such as `turn.${…}`, and prints its result. */
function printedByCli(folder) {
  const source = globSync(join(folder, 'electron/cli/**/*.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .join();
  const isCalled = (name) => source.includes(`'${name}'`) || source.includes(`\`${name.split('.')[0]}.\${`);
  return ({ name, output }) => isCalled(name) && !NEVER_PRINTED.includes(name) && output.type !== 'null';
}

/** Rewrites what zod emits into the forms that surface.json has for references, tuples and nullable values. */
function normalize(_key, value) {
  if (value?.$ref) return { $ref: value.$ref.replace('#/$defs/', '') };
  if (value?.prefixItems) return { type: 'array', items: value.prefixItems[0] };
  if (Array.isArray(value?.type)) return { anyOf: value.type.map((type) => ({ type })) };
  return value;
}

/**
 * The schema of an error, and of the result of each command in `wanted`. Without `wanted`, of the commands whose
 * results `muster` prints. Named object types are written once, into `types`.
 */
export function readOutputSchemas(folder, { declaredCommands, typeNames }, wanted = undefined) {
  const metadata = z.registry();
  for (const [schema, id] of typeNames) if (['object', 'union'].includes(schema.type)) metadata.add(schema, { id });
  const commands = declaredCommands.filter(wanted ? ({ name }) => wanted.includes(name) : printedByCli(folder));
  const [error] = [...typeNames].find(([, name]) => name === 'ErrorData');
  const all = z.object({
    error,
    results: z.object(Object.fromEntries(commands.map(({ name, output }) => [name, output]))),
  });
  const { properties, $defs: types } = JSON.parse(JSON.stringify(z.toJSONSchema(all, { metadata })), normalize);
  return { error: properties.error, results: properties.results.properties, types };
}
