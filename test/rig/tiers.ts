// Which script runs a test. `npm test` runs all but those tagged `full`, and `npm run test:full` runs the rest.
// A comment `@module-tag full` at the top of a file tags all of its tests.

/** Test options: leaves this test to `npm run test:full`. */
export const FULL = { tags: ['full'] };

/** Test options: in a file tagged `full`, keeps this test in `npm test`. */
export const QUICK = { tags: ['quick'] };

export const quickIf = (condition) => (condition ? QUICK : {});

/** As `test.for(cases)` or `describe.for(cases)`, with the chosen cases tagged `quick`. By default that is the first. */
export const someQuick =
  (define, cases, isQuick = (one) => one === cases[0]) =>
  (name, body) => {
    for (const one of cases) define.for([one])(name, quickIf(isQuick(one)), body);
  };
