// Tables of Codex's configuration.

export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Merges as Codex merges its config layers. In a reply of the app-server, null means not set. */
export function mergeTables(under: Table, over: Table): Table {
  const entries = Object.entries(over).flatMap(([key, value]) => {
    const known = under[key];
    return value === null ? [] : [[key, isTable(value) && isTable(known) ? mergeTables(known, value) : value]];
  });
  return { ...under, ...Object.fromEntries(entries) };
}

function inlineToml(value: unknown): string {
  if (!isTable(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`)}}`;
}

/** Takes settings by their dotted keys, as does `withSettings`. */
export const configArguments = (settings: Table): string[] =>
  Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : ['-c', `${key}=${inlineToml(value)}`],
  );

export const withSettings = (config: Table, settings: Table): Table =>
  Object.entries(settings)
    .map(([key, value]) => key.split('.').reduceRight((inner, name) => ({ [name]: inner }), value) as Table)
    .reduce(mergeTables, config);
