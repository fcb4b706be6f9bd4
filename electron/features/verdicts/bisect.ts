type Fails<Item> = (some: Item[]) => Promise<boolean>;

/** How many of the first candidates it takes to fail, along with `found`. All of them do, and no single item does. */
export async function shortestFailingStart<Item>(
  candidates: Item[],
  found: Item[],
  fails: Fails<Item>,
): Promise<number> {
  let [low, high] = [found.length > 0 ? 1 : 2, candidates.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await fails([...candidates.slice(0, middle), ...found])) high = middle;
    else low = middle + 1;
  }
  return high;
}

/**
 * Finds a failing set from which no item can be left out, where `all` fail together and each passes alone. Each member
 * takes one binary search, so a pair takes about 2·log₂N calls.
 */
export async function smallestFailingSet<Item>(all: Item[], fails: Fails<Item>): Promise<Item[]> {
  let found: Item[] = [];
  let candidates = all;
  while (candidates.length > 0 && !(found.length >= 2 && (await fails(found)))) {
    const count = await shortestFailingStart(candidates, found, fails);
    found = [...candidates.slice(count - 1, count), ...found];
    candidates = candidates.slice(0, count - 1);
  }
  return found;
}
