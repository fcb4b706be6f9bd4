// Reads and opens pull requests.
import { z } from 'zod';
import type { PullRequest } from '../../../shared/work';
import type { Git } from '../git/run';
import { latestChecks } from './checks';
import { gh, ghJson, ghLines, locate } from './gh';

const text = z.string().catch('');
const remark = z.object({ author: z.object({ login: text }).catch({ login: '' }), body: text });
const viewSchema = z.object({
  number: z.number(),
  url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  baseRefName: text,
  headRefName: text,
  headRefOid: text,
  isCrossRepository: z.boolean().catch(true),
  reviewDecision: text,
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

/** By its number, its address or its branch. */
export const viewPull = (git: Git, selector: string): Promise<PullView> =>
  ghJson(git, ['pr', 'view', selector, '--json', Object.keys(viewSchema.shape).join(',')], viewSchema);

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

const remarksOf = ({ reviews, comments }: PullView): string[] =>
  [...reviews, ...comments].flatMap(({ author, body }) => (body.trim() ? `${author.login}: ${body}` : []));

/** `pushed` is the commit that was just pushed. For a moment GitHub still has the one before, and that one's checks. */
export async function summarizePull(git: Git, view: PullView, pushed = view.headRefOid): Promise<PullRequest> {
  const { number, url, state, reviewDecision } = view;
  return {
    number,
    url,
    state: ({ OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const)[state],
    checks: pushed === view.headRefOid ? await latestChecks(git, view) : [],
    review: ({ APPROVED: 'approved', CHANGES_REQUESTED: 'changes-requested' } as const)[reviewDecision],
    comments: remarksOf(view).length,
  };
}

/** Reviews and comments, those on lines included. */
export async function allRemarks(git: Git, view: PullView): Promise<string[]> {
  const { host, repository } = locate(view.url);
  const route = `repos/${repository}/pulls/${view.number}/comments`;
  const onLines = await ghLines(git, ['api', route, '--paginate', '--jq=.[]', `--hostname=${host}`], lineRemark);
  return [
    ...remarksOf(view),
    ...onLines.map(({ path, line, body, user }) => `${user?.login} on ${path}${line ? `:${line}` : ''}: ${body}`),
  ];
}
