/** Reads only the table's own keys, because a key that a provider has printed may be `constructor`. */
export function lookUp<Value>(table: Record<string, Value>, key = ''): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
