// Settings as Codex takes them.
import { isTable, mergeTables, type Table } from '../kit/tables';

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml)}]`;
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
