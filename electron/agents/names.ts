import { FROM_USER, sameName } from '../../shared/contract/address';
import { MusterError } from '../../shared/contract/errors';

const FILLERS = new Set(
  'a an and the to of in on for with please can could you we i it is my our this that'.split(' '),
);
const MAX_WORDS = 3;
const MAX_GENERATED_CHARS = 28;

export function requireFree(name: string, taken: string[]): string {
  const holder = taken.find((other) => sameName(other, name));
  if (holder)
    throw new MusterError('name-taken', `The name ${holder} is in use; choose another, or remove that agent.`);
  return name;
}

/** A few words of the task, or else `fallback`, with a suffix if that is taken. */
export function generateName(task: string, fallback: string, taken: string[]): string {
  const words =
    task
      .slice(0, 500)
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  const telling = words.filter((word) => !FILLERS.has(word)).slice(0, MAX_WORDS);
  return withSuffix([...telling.join('-')].slice(0, MAX_GENERATED_CHARS).join('').replace(/-$/, '') || fallback, taken);
}

export function withSuffix(base: string, taken: string[]): string {
  const isFree = (name: string): boolean => ![...taken, FROM_USER].some((other) => sameName(other, name));
  let name = base;
  for (let suffix = 2; !isFree(name); suffix++) name = `${base}-${suffix}`;
  return name;
}
