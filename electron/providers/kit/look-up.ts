/** For a key that a provider has printed, which may be `constructor`. */
export function lookUp<Value>(table: Record<string, Value>, key = ''): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
