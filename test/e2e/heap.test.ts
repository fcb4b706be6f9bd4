import { expect } from 'vitest';
import { test } from '../rig/window.ts';

// A background thread whose allocation fails waits for the page's main thread, which can in turn wait for it.
test("the page's heap grows without a failed allocation, which can freeze the page", async ({ ui: { page } }) => {
  const session = await page.context().newCDPSession(page);
  const events = [];
  session.on('Tracing.dataCollected', ({ value }) => events.push(...value));
  await session.send('Tracing.start', { traceConfig: { includedCategories: ['devtools.timeline', 'v8'] } });
  for (let round = 0; round < 5; round++) {
    await session.send('HeapProfiler.collectGarbage');
    // About 20 MB, which is more than the heap's limit allows for.
    await page.evaluate(() => Array.from({ length: 20_000 }, () => new Array(250).fill(0)).length);
  }
  const isComplete = new Promise((resolve) => session.once('Tracing.tracingComplete', resolve));
  await session.send('Tracing.end');
  await isComplete;

  const causes = events.flatMap(({ name, args }) => (name === 'MajorGC' ? args.type : []));
  expect(causes).not.toEqual([]);
  expect(causes.filter((cause) => cause.includes('allocation failure'))).toEqual([]);
});
