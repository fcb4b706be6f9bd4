import { closestMatch } from 'leven';

/** The end of a "not found" sentence: a suggestion of a similar name, or `otherwise` if there is none. */
export function didYouMean(typed: string, names: string[], otherwise = '.'): string {
  const byLowerCase = new Map(names.map((name) => [name.toLowerCase(), name]));
  const wanted = typed.slice(0, 200).toLowerCase();
  const maxDistance = wanted.length > 4 ? 2 : 1;
  const [begun, another] = [...byLowerCase.keys()].filter((name) => wanted.length > 2 && name.startsWith(wanted));
  const isSwap = (name: string): boolean => [...name].sort().join() === [...wanted].sort().join();
  const near =
    closestMatch(wanted, [...byLowerCase.keys()].filter(isSwap), { maxDistance: 2 }) ??
    closestMatch(wanted, [...byLowerCase.keys()], { maxDistance }) ??
    (another ? undefined : begun);
  return near && wanted.length > 1 ? `; did you mean ${byLowerCase.get(near)}?` : otherwise;
}
