// The checks of a pull request, and the logs of those that failed.
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { errorData } from '../../../shared/contract/errors';
import type { PullRequest } from '../../../shared/contract/worktrees/schemas';
import type { Git } from '../run';
import { gh, ghLines, locate, repositoryQuery } from './gh';

type Check = PullRequest['checks'][number];
type Bucket = NonNullable<Check['bucket']>;

// `gh pr checks --json` would do, but the gh of Debian 12 and Ubuntu 24.04 is too old to have it.
const QUERY = `query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { commits(last: 1) { nodes { commit {
    statusCheckRollup { contexts(first: 100, after: $endCursor) {
      nodes {
        ... on CheckRun {
          name conclusion startedAt completedAt detailsUrl checkSuite { workflowRun { event workflow { name } } }
        }
        ... on StatusContext { context state createdAt targetUrl }
      }
      pageInfo { hasNextPage endCursor }
    } }
  } } } } }
}`;
const RUNS = '.data.repository.pullRequest.commits.nodes[].commit.statusCheckRollup.contexts.nodes[]?';

/** One run of a check. Runs with the same `key` are of the same check. */
interface Run {
  key: string;
  name: string;
  /** GitHub's name for the result. Absent until a check run has ended. */
  outcome: string | null;
  /** Absent while it is queued. */
  time: string | null;
  url: string | null;
}

const optional = z.string().nullable();
const workflowRun = z.object({ event: z.string(), workflow: z.object({ name: z.string() }) });
const checkRun = z.object({
  name: z.string(),
  conclusion: optional,
  startedAt: optional,
  completedAt: optional,
  detailsUrl: optional,
  checkSuite: z.object({ workflowRun: workflowRun.nullable() }),
});
const commitStatus = z.object({ context: z.string(), state: z.string(), createdAt: optional, targetUrl: optional });
const runSchema: z.ZodType<Run> = z.union([
  checkRun.transform(({ name, conclusion, startedAt, completedAt, detailsUrl, checkSuite }) => ({
    key: JSON.stringify([name, checkSuite]),
    name,
    outcome: conclusion,
    time: startedAt ?? completedAt,
    url: detailsUrl,
  })),
  commitStatus.transform(({ context, state, createdAt, targetUrl }) => ({
    key: JSON.stringify([context]),
    name: context,
    outcome: state,
    time: createdAt,
    url: targetUrl,
  })),
]);

/** Any other outcome is pending. These are the buckets of `gh pr checks`, which leaves STARTUP_FAILURE pending for ever. */
const BUCKETS: Record<string, Bucket> = {
  SUCCESS: 'pass',
  NEUTRAL: 'skipping',
  SKIPPED: 'skipping',
  CANCELLED: 'cancel',
  ACTION_REQUIRED: 'fail',
  ERROR: 'fail',
  FAILURE: 'fail',
  STARTUP_FAILURE: 'fail',
  TIMED_OUT: 'fail',
};

const STATES: Record<Bucket, Check['state']> = {
  pass: 'passed',
  skipping: 'passed',
  fail: 'failed',
  pending: 'pending',
  cancel: 'pending',
};

const startOf = ({ time }: Run): number => (time ? Date.parse(time) : Number.MAX_SAFE_INTEGER);

/** The latest run of each check on a pull request's last commit. */
export async function latestChecks(git: Git, pull: { url: string; number: number }): Promise<Check[]> {
  const { host, repository } = locate(pull.url);
  const flags = [`--field=number=${pull.number}`, '--paginate', `--jq=${RUNS}`];
  const runs = await ghLines(git, [...repositoryQuery(host, repository, QUERY), ...flags], runSchema);
  const latest = new Map(runs.toSorted((a, b) => startOf(a) - startOf(b)).map((run) => [run.key, run]));
  return [...latest.values()].map(({ name, outcome, url }) => {
    const bucket = BUCKETS[outcome ?? ''] ?? 'pending';
    return { name, state: STATES[bucket], bucket, url: url ?? undefined };
  });
}

/** A job's log up to its last error. What follows that is the runner cleaning up. */
function upToLastError(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\ufeff?\d{4}-[\d-]+T[\d:.]+Z /, ''));
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return (last < 0 ? lines : lines.slice(0, last + 1)).join('\n');
}

/** The log of a check of this pull request. Undefined unless GitHub Actions ran the check. */
export async function jobLog(git: Git, pullUrl: string, check: Check): Promise<string | undefined> {
  const job = /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(check.url ?? '')?.[1];
  if (!job) return undefined;
  const { host, repository } = locate(pullUrl);
  // `gh run view --log-failed` gives nothing until the whole run has ended.
  const args = ['api', `repos/${repository}/actions/jobs/${job}/logs`, `--hostname=${host}`];
  // A recent gh prints a log with colours only with this flag, and an older one does not know the flag.
  const log = await gh(git, [...args, '--allow-escape-sequences']).catch((error: unknown) => {
    if (!errorData(error).message.includes('unknown flag')) throw error;
    return gh(git, args);
  });
  return upToLastError(log);
}
