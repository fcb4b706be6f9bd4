// Everything that the features declare, found by file name, since the code keeps no list of them.
const exportsOf = (modules) => Object.values(modules).flatMap((module) => Object.entries(module));

const contract = exportsOf(import.meta.glob('../../shared/contract/**/*.ts', { eager: true }));

/** Sorted by name. */
export const declaredCommands = contract
  .flatMap(([, value]) => (value?.input && value.output && value.access ? value : []))
  .sort((a, b) => (a.name < b.name ? -1 : 1));

export const declaredTools = exportsOf(import.meta.glob('../../electron/features/*/tools.ts', { eager: true })).flatMap(
  ([, tools]) => tools,
);

/**
 * The name of each exported schema's type: `agentSchema` gives `Agent`.
 * @public test/release/surface.ts loads this file by its path.
 */
export const typeNames = new Map(
  contract
    .filter(([name]) => name.endsWith('Schema'))
    .map(([name, schema]) => [schema, name[0].toUpperCase() + name.slice(1, -'Schema'.length)]),
);
