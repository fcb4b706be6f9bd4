/** A copy without undefined values, so that spreading it over another object does not overwrite that one's fields. */
export const omitUndefined = <Values extends object>(values: Values): Values =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Values;
