// Compares a released JSON Schema with today's.

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'];

const valuesOf = (schema) => schema.enum ?? ('const' in schema ? [schema.const] : undefined);

function withInheritedFields(schema, types) {
  if (!schema.extends) return schema;
  const base = withInheritedFields(types[schema.extends], types);
  return {
    ...schema,
    properties: { ...base.properties, ...schema.properties },
    required: [...base.required, ...schema.required],
    inherited: Object.keys(base.properties).filter((field) => !(field in schema.properties)),
  };
}

/** The alternatives of a schema, each with the name of its type if it has one. */
function variantsOf(schema, types, typeName = undefined) {
  if (schema.$ref) return variantsOf(types[schema.$ref], types, schema.$ref);
  const alternatives = schema.anyOf ?? schema.oneOf;
  return (
    alternatives?.flatMap((each) => variantsOf(each, types, typeName)) ?? [
      { ...withInheritedFields(schema, types), typeName },
    ]
  );
}

/** The rules of an input that refuse a value which the release took. */
function tightenedRules(released, today) {
  return [
    ...LOWER_BOUNDS.filter((rule) => today[rule] > (released[rule] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((rule) => today[rule] < (released[rule] ?? Infinity)),
    ...['pattern', 'format'].filter((rule) => today[rule] && today[rule] !== released[rule]),
    ...(valuesOf(today) && !valuesOf(released) ? ['enum'] : []),
  ];
}

/**
 * Returns a function that lists `{ name, problem }` for whatever would break a user of the released schema. An input
 * must accept all that it accepted. An output must have all that it had, with the same types.
 * Types are matched by their place and reported by their released name, so renaming one in the code breaks nothing.
 */
export function schemaComparer({ isInput, releasedTypes = {}, todaysTypes = {} }) {
  const hasSameType = (released, today) =>
    released.type === today.type || (isInput && released.type === 'integer' && today.type === 'number');

  function compareFields(name, released, today) {
    const [wasRequired, isRequired] = [released, today].map(({ required = [] }) => required);
    const changed = isInput
      ? isRequired.filter((field) => !wasRequired.includes(field))
      : wasRequired.filter((field) => today.properties?.[field] && !isRequired.includes(field));
    const problem = isInput ? 'is now required' : 'may now be absent';
    const nameOf = (field) => `${released.inherited?.includes(field) ? released.extends : name}.${field}`;
    return [
      ...changed.map((field) => ({ name: nameOf(field), problem })),
      ...Object.entries(released.properties ?? {}).flatMap(([field, schema]) =>
        compare(nameOf(field), schema, today.properties?.[field]),
      ),
    ];
  }

  function compareVariant(name, released, today) {
    const lost = valuesOf(released)?.filter((value) => valuesOf(today)?.includes(value) === false) ?? [];
    const inner = ['items', 'additionalProperties'].filter((key) => typeof released[key] === 'object');
    return [
      ...lost.map((value) => ({ name: `${name} ${value}`, problem: 'is gone' })),
      ...(isInput ? tightenedRules(released, today) : []).map((rule) => ({ name, problem: `has a stricter ${rule}` })),
      ...compareFields(name, released, today),
      ...inner.flatMap((key) => compare(name, released[key], today[key])),
    ];
  }

  function compare(name, released, today) {
    if (!today) return [{ name, problem: 'is gone' }];
    const [before, now] = [variantsOf(released, releasedTypes), variantsOf(today, todaysTypes)];
    // A schema with no type accepts any input, and promises nothing of an output.
    if ((isInput ? now : before).some(({ type }) => !type)) return [];

    const changed = before.flatMap((variant) => {
      const candidates = now.filter((other) => hasSameType(variant, other));
      if (candidates.length === 0) return { name, problem: `is no longer of type ${variant.type ?? 'any'}` };
      // In a union, the closest variant stands for the released one.
      const outcomes = candidates.map((other) => compareVariant(variant.typeName ?? name, variant, other));
      return outcomes.sort((a, b) => a.length - b.length)[0];
    });
    const added = isInput ? [] : now.filter((other) => !before.some((variant) => hasSameType(variant, other)));
    return [...changed, ...added.map(({ type = 'any' }) => ({ name, problem: `may now be of type ${type}` }))];
  }

  return compare;
}
