// Pull requests, through the person's own GitHub CLI.
import which from 'which';
import { z } from 'zod';
import { MusterError } from '../../shared/errors';
import { excerpt } from '../../shared/text';
import type { PullRequest } from '../../shared/work';
import { parseJson } from '../platform/lines';
import { capture } from '../platform/spawn';
import type { Git } from './git/run';

const TIMEOUT_MS = 60_000;

const text = z.string().catch('');
const remark = z.object({ author: z.object({ login: text }).catch({ login: '' }), body: text });
/** A check run has a name, a status and a conclusion. A commit status has a context and a state. */
const check = z.object({ name: text, context: text, conclusion: text, state: text, detailsUrl: text, targetUrl: text });
const viewSchema = z.object({
  number: z.number(),
  url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  baseRefName: text,
  headRefName: text,
  headRefOid: text,
  isCrossRepository: z.boolean().catch(true),
  reviewDecision: text,
  statusCheckRollup: z.array(check).catch([]),
  reviews: z.array(remark).catch([]),
  comments: z.array(remark).catch([]),
});
export type PullView = z.output<typeof viewSchema>;

const lineRemark = z.object({
  path: text,
  line: z.number().nullish(),
  body: text,
  user: z.object({ login: text }).nullish(),
});

export async function requireGh({ env }: Git): Promise<string> {
  const program = await which('gh', { path: env.PATH, nothrow: true });
  if (!program) throw new MusterError('not-installed', 'Pull requests need the GitHub CLI, gh, which was not found.');
  return program;
}

async function gh(git: Git, args: string[]): Promise<string> {
  const { cwd, env } = git;
  const program = await requireGh(git);
  const quiet = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' };
  const { code, stdout, stderr, timedOut } = await capture(program, args, {
    cwd,
    env: { ...env, ...quiet },
    timeoutMs: TIMEOUT_MS,
  });
  if (code === 0) return stdout;
  const cause = timedOut ? 'it did not answer' : excerpt(stderr, 400).replace(/\.$/, '');
  throw new MusterError(
    /no pull requests found/.test(stderr) ? 'not-found' : 'git',
    `gh ${args[0]} ${args[1]} failed: ${cause}.`,
  );
}

export const hasGh = (git: Git): Promise<boolean> =>
  requireGh(git).then(
    () => true,
    () => false,
  );

/** By its number, its address or its branch. */
export async function viewPull(git: Git, selector: string): Promise<PullView> {
  const answer = await gh(git, ['pr', 'view', selector, '--json', Object.keys(viewSchema.shape).join(',')]);
  const { data } = viewSchema.safeParse(parseJson(answer));
  if (!data) throw new MusterError('git', `gh gave no pull request for ${selector}: ${excerpt(answer)}`);
  return data;
}

/** Returns its address. */
export async function createPull(git: Git, head: string, base: string | undefined, message: string): Promise<string> {
  const [title, ...body] = message.trim().split('\n');
  const flags = [
    `--head=${head}`,
    ...(base ? [`--base=${base}`] : []),
    `--title=${title}`,
    `--body=${body.join('\n').trim()}`,
  ];
  return (await gh(git, ['pr', 'create', ...flags])).trim().split('\n').at(-1) ?? '';
}

function stateOf({ conclusion, state }: z.output<typeof check>): PullRequest['checks'][number]['state'] {
  if (/^(SUCCESS|NEUTRAL|SKIPPED)$/.test(conclusion || state)) return 'passed';
  return /^(PENDING|EXPECTED|)$/.test(conclusion || state) ? 'pending' : 'failed';
}

const remarksOf = ({ reviews, comments }: PullView): string[] =>
  [...reviews, ...comments].flatMap(({ author, body }) => (body.trim() ? `${author.login}: ${body}` : []));

export function summaryOf(view: PullView): PullRequest {
  const { number, url, state, statusCheckRollup, reviewDecision } = view;
  return {
    number,
    url,
    state: ({ OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const)[state],
    checks: statusCheckRollup.map((each) => ({
      name: each.name || each.context,
      state: stateOf(each),
      url: each.detailsUrl || each.targetUrl || undefined,
    })),
    review: ({ APPROVED: 'approved', CHANGES_REQUESTED: 'changes-requested' } as const)[reviewDecision],
    comments: remarksOf(view).length,
  };
}

/** Reviews and comments, those on lines included. */
export async function allRemarks(git: Git, view: PullView): Promise<string[]> {
  const { hostname, pathname } = new URL(view.url);
  const route = `repos${pathname.replace('/pull/', '/pulls/')}/comments`;
  const answer = await gh(git, ['api', route, '--paginate', '--jq=.[]', `--hostname=${hostname}`]);
  const onLines = answer
    .split('\n')
    .flatMap((line) => lineRemark.safeParse(parseJson(line)).data ?? [])
    .map(({ path, line, body, user }) => `${user?.login} on ${path}${line ? `:${line}` : ''}: ${body}`);
  return [...remarksOf(view), ...onLines];
}

/** The log of a check that GitHub Actions ran, if it can be had. */
export async function failedLog(git: Git, url: string | undefined): Promise<string> {
  const job = /\/actions\/runs\/\d+\/job\/(\d+)/.exec(url ?? '')?.[1];
  return job ? gh(git, ['run', 'view', `--job=${job}`, '--log-failed']).catch(() => '') : '';
}
