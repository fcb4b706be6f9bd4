import { expect, test } from 'vitest';
import { SearchIndex } from '../../electron/features/history/indexer/search-index.ts';
import { scratchFolder } from './scratch.ts';

test('hits come newest first within their dates, in whatever order they were put', () => {
  const index = new SearchIndex(scratchFolder());
  const found = (query) => index.search({ text: 'hello', limit: 9, ...query }).map(({ seq }) => seq);
  index.write(() => {
    for (const [seq, at] of [3000, 1000, 9000, 5000, 7000].entries()) index.put(1, seq, at, 'hello');
    index.put(1, 4, 7000, 'replaced');
  });
  expect(found({})).toEqual([2, 3, 0, 1]);
  expect(found({ limit: 1 })).toEqual([2]);
  expect(found({ since: 2000, until: 6000 })).toEqual([3, 0]);
  index.write(() => index.cut(1, 2));
  expect(found({})).toEqual([0, 1]);
});
