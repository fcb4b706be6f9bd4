// Turns the TypeScript types of a checkout's command results into JSON Schemas, with the compiler's own checker.
import { globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { API, SymbolFlags, TypeFlags } from 'typescript/sync';

/** The files that docs/cli.md names for the shapes of `--json`. */
const DOCUMENTED = /^(agent|row|work|team|history|mesh|accounts|unattended)\.ts$/;
/** The command reads these results and never prints them. */
const NEVER_PRINTED = ['host.snapshot', 'mesh.serverCommand'];
const PRIMITIVES = { string: TypeFlags.String, number: TypeFlags.Number, null: TypeFlags.Null };

/** The symbol of an interface or an alias in shared/. Library types such as `Record` have none. */
function namedSymbol(type) {
  const symbol = type.getAliasSymbol() ?? (type.isClassOrInterface() ? type.getSymbol() : undefined);
  return /\/shared\/[^/]+$/.test(symbol?.declarations[0]?.path ?? '') ? symbol : undefined;
}

/** Named object types are written once, into `types`, and referred to by name. */
function createConverter(checker, types) {
  const hasFields = (type) => type.isObjectType() || type.isIntersectionType();

  function unionSchema(members) {
    const defined = members.filter(({ flags }) => !(flags & TypeFlags.Undefined));
    const words = defined.filter((member) => member.isStringLiteralType());
    const booleans = defined.filter((member) => member.isBooleanLiteralType());
    const anyOf = [
      ...(words.length > 0 ? [{ type: 'string', enum: words.map(({ value }) => value).sort() }] : []),
      ...(booleans.length > 0 ? [{ type: 'boolean' }] : []),
      ...defined.filter((member) => !words.includes(member) && !booleans.includes(member)).map(schemaOf),
    ];
    return anyOf.length === 1 ? anyOf[0] : { anyOf };
  }

  /** `Agent & { … }` is written as extending `Agent`, so that a change to `Agent` is reported once and by that name. */
  function objectSchema(type) {
    const base = type.isIntersectionType() ? type.getTypes().find(namedSymbol) : undefined;
    const fields = checker
      .getPropertiesOfType(type)
      .map((field) => ({ field, type: checker.getTypeOfSymbol(field) }))
      .filter(({ field, type }) => !base || checker.getTypeOfPropertyOfType(base, field.name)?.id !== type.id);
    const mayBeAbsent = ({ field, type }) =>
      field.flags & SymbolFlags.Optional ||
      (type.isUnionType() && type.getTypes().some(({ flags }) => flags & TypeFlags.Undefined));
    const [index] = checker.getIndexInfosOfType(type);
    return {
      type: 'object',
      ...(base && { extends: schemaOf(base).$ref }),
      properties: Object.fromEntries(fields.map(({ field, type }) => [field.name, schemaOf(type)])),
      required: fields.filter((each) => !mayBeAbsent(each)).map(({ field }) => field.name),
      ...(index && { additionalProperties: schemaOf(index.valueType) }),
    };
  }

  function inlineSchema(type) {
    // An import that fails to resolve would otherwise pass for `any`, which hides every field.
    if (type.isErrorType()) throw new Error('A result has a type that does not compile. Run `npm run types`.');
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown | TypeFlags.NonPrimitive)) return {};
    const primitive = Object.keys(PRIMITIVES).find((name) => type.flags & PRIMITIVES[name]);
    if (primitive) return { type: primitive };
    if (type.isUnionType()) return unionSchema(type.getTypes());
    if (type.isStringLiteralType() || type.isBooleanLiteralType()) return unionSchema([type]);
    if (type.isNumberLiteralType()) return { type: 'number' };
    if (checker.isArrayType(type) || checker.isTupleType(type))
      return { type: 'array', items: unionSchema([...new Set(checker.getTypeArguments(type))].flatMap(membersOf)) };
    if (hasFields(type)) return objectSchema(type);
    throw new Error(`The type ${checker.typeToString(type)} has no JSON Schema here.`);
  }

  /** A named union stays whole, so that it keeps its name. */
  const membersOf = (type) => (type.isUnionType() && !namedSymbol(type) ? type.getTypes() : [type]);

  function schemaOf(type) {
    const isComposite = hasFields(type) || (type.isUnionType() && type.getTypes().some(hasFields));
    const name = isComposite && namedSymbol(type)?.name;
    if (!name) return inlineSchema(type);
    if (!(name in types)) {
      // The entry comes first, since a type may refer to itself.
      types[name] = {};
      types[name] = inlineSchema(type);
    }
    return { $ref: name };
  }

  return schemaOf;
}

/** The results of the host commands that `muster` calls, by a plain name or by a template such as `turn.${…}`. */
function printedByCli(folder) {
  const source = globSync(join(folder, 'electron/cli/**/*.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .join();
  const isCalled = (name) => source.includes(`'${name}'`) || source.includes(`\`${name.split('.')[0]}.\${`);
  return (name, type) => isCalled(name) && !NEVER_PRINTED.includes(name) && !(type.flags & TypeFlags.Null);
}

/**
 * The schema of an error, and of the result of each of these host commands. Without `commands`, they are those that
 * `muster` prints, and one for each documented type that those leave out.
 */
export function readOutputSchemas(folder, commands = undefined) {
  using api = new API({ cwd: folder });
  const config = join(folder, 'shared/tsconfig.json');
  const { checker } = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config);
  const exported = (file, name) =>
    checker.getDeclaredTypeOfSymbol(
      checker.getMemberInModuleExports(checker.getSymbolOfSourceFile(join(folder, file)), name),
    );

  const [results, types] = [{}, {}];
  const schemaOf = createConverter(checker, types);
  const error = schemaOf(exported('shared/contract/errors.ts', 'ErrorData'));
  const all = checker
    .getPropertiesOfType(exported('shared/contract/commands.ts', 'CommandResults'))
    .map((command) => [command.name, checker.getTypeOfSymbol(command)]);
  const isWanted = commands ? (name) => commands.includes(name) : printedByCli(folder);
  for (const [name, type] of all) if (isWanted(name, type)) results[name] = schemaOf(type);
  for (const [name, type] of commands ? [] : all) {
    const symbol = namedSymbol(checker.isArrayType(type) ? checker.getTypeArguments(type)[0] : type);
    if (symbol && !(symbol.name in types) && DOCUMENTED.test(basename(symbol.declarations[0].path)))
      results[name] = schemaOf(type);
  }
  return { error, results, types };
}
