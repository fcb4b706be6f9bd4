// Lists what today's surface has taken away from a released one.
import { schemaComparer } from './schema-breaks.ts';

const broken = (isBroken, name, problem) => (isBroken ? [{ name, problem }] : []);

/** What an argument and a flag have in common. `released` is undefined for a new one. */
function compareValue(name, released, today) {
  if (!today) return broken(true, name, 'is gone');
  const required = broken(today.isRequired && !released?.isRequired, name, 'is now required');
  if (!released) return required;
  const isLost = (choice) => today.choices?.includes(choice) === false;
  return [
    ...required,
    ...broken(released.isVariadic && !today.isVariadic, name, 'now takes only one value'),
    ...broken(today.choices && !released.choices, name, 'now takes only certain values'),
    ...(released.choices ?? []).flatMap((choice) => broken(isLost(choice), `${name} ${choice}`, 'is gone')),
  ];
}

function compareFlag(name, released, today) {
  if (!released || !today) return compareValue(name, released, today);
  // A flag that starts to take a value, or several, swallows the arguments after it.
  const takesOther =
    (released.value !== today.value && `${released.value} ${today.value}` !== 'required optional') ||
    (today.isVariadic && !released.isVariadic);
  return [
    ...compareValue(name, released, today),
    ...broken(takesOther, name, 'takes its value in another way'),
    ...broken(released.short && released.short !== today.short, name, `has lost ${released.short}`),
  ];
}

function compareCommand(path, released, today) {
  if (!today) return broken(true, path, 'is gone');
  // Arguments go by their place, so their names may change.
  const longest = released.arguments.length >= today.arguments.length ? released.arguments : today.arguments;
  const argumentName = (at) => `${path} ${(released.arguments[at] ?? today.arguments[at]).name.toUpperCase()}`;
  const { defaultCommand } = released;
  return [
    ...longest.flatMap((_, at) => compareValue(argumentName(at), released.arguments[at], today.arguments[at])),
    ...Object.keys({ ...released.flags, ...today.flags }).flatMap((flag) =>
      compareFlag(`${path} ${flag}`, released.flags[flag], today.flags[flag]),
    ),
    ...broken(defaultCommand && defaultCommand !== today.defaultCommand, path, `no longer runs ${defaultCommand}`),
  ];
}

/** Each is `{ name, problem }`, with a name such as `muster land --onto`, `post.key` or `Agent.script`. */
export function breaksBetween(released, today) {
  const compareInput = schemaComparer({ isInput: true });
  const compareOutput = schemaComparer({ isInput: false, releasedTypes: released.types, todaysTypes: today.types });
  const each = (part, compare) =>
    Object.entries(released[part]).flatMap(([name, before]) => compare(name, before, today[part][name]));
  const all = [
    ...each('commands', compareCommand),
    ...each('tools', compareInput),
    ...each('results', compareOutput),
    ...compareOutput('error', released.error, today.error),
  ];
  // A type is met once for each result that holds it.
  return [...new Map(all.map((found) => [`${found.name} ${found.problem}`, found])).values()];
}
