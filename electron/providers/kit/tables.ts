// The tables of a CLI's configuration.

export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Empty for any other value. */
export const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

/** Merges as the CLIs merge their config layers. In a reply of Codex's app-server, null means not set. */
export function mergeTables(under: Table, over: Table): Table {
  const entries = Object.entries(over).flatMap(([key, value]) => {
    const known = under[key];
    return value === null ? [] : [[key, isTable(value) && isTable(known) ? mergeTables(known, value) : value]];
  });
  return { ...under, ...Object.fromEntries(entries) };
}
