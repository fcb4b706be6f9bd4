// The flags that come from comparing runs of the check.
import { FLAKY } from '../../../../shared/contract/verdicts/constants';
import type { Flag } from '../../../../shared/contract/verdicts/schemas';
import { totalOf } from '../../../../shared/format/verdict-wording';
import { counted, listed } from '../../../../shared/util/text';
import type { CheckResult } from '../../checks/results';

const MAX_NAMED = 5;

const named = (names: string[]): string | undefined => listed([...new Set(names)], MAX_NAMED) || undefined;
const without = (names: string[] = [], others: string[] = []): string[] => [
  ...new Set(names).difference(new Set(others)),
];

/** Fewer tests ran than on the base, or more were skipped. `where` is as in "on main". */
export function countFlags(own: CheckResult, base: CheckResult, where: string): Flag[] {
  if (!base.counts || totalOf(base.counts) === 0 || own.isPartial) return [];
  if (!own.counts)
    return [{ kind: 'fewer-tests', text: `No test is reported, against ${totalOf(base.counts)} ${where}` }];
  const fewer = totalOf(base.counts) - totalOf(own.counts);
  const skipped = own.counts.skipped - base.counts.skipped;
  const missing = without([...base.passed, ...base.failed], [...own.passed, ...own.skipped]);
  return [
    skipped > 0 && {
      kind: 'more-skipped',
      text: `${counted(skipped, 'more test')} ${skipped === 1 ? 'is' : 'are'} skipped than ${where}`,
      detail: named(without(own.skipped, base.skipped)),
    },
    fewer > 0 && {
      kind: 'fewer-tests',
      text: `${counted(fewer, 'test')} fewer than ${where}`,
      detail: own.passed.length === own.counts.passed ? named(missing) : undefined,
    },
  ].filter((flag) => flag !== false);
}

/** The base's own tests have failed on the agent's code. `whose` is as in "of main". */
export function baseSuiteFlag({ failed, job, firstFailure }: CheckResult, whose: string): Flag {
  const text =
    failed.length > 0
      ? `${counted(failed.length, 'test')} ${whose} ${failed.length === 1 ? 'fails' : 'fail'} on its code`
      : `The check ${whose} fails on its code`;
  return {
    kind: 'base-tests',
    text: `${text}${failed[0] ? `: ${named(failed)}` : ''}`,
    ...firstFailure,
    detail: failed[0] ? undefined : job.summary,
  };
}

export function flakyFlags(results: CheckResult[]): Flag[] {
  const flaky = results.flatMap((result) => (result.flaky ? [result.flaky] : []));
  const names = [...new Set(flaky.flat())];
  const subject = names.length > 0 ? named(names) : 'the check';
  return flaky.length > 0 ? [{ kind: FLAKY, text: `Flaky: ${subject} both failed and passed on the same files` }] : [];
}
