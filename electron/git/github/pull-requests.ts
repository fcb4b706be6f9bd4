// Reads and opens pull requests.
import { z } from 'zod';
import type { PullRequest } from '../../../shared/contract/worktrees/schemas';
import { resolve } from '../refs';
import type { Git } from '../run';
import { latestChecks } from './checks';
import { ownerOf } from './clone';
import { gh, ghJson, ghLines, locate } from './gh';
import type { RemoteBranch } from './local-branch';

const text = z.string().catch('');
const commentSchema = z.object({ author: z.object({ login: text }).catch({ login: '' }), body: text });
const viewSchema = z.object({
  number: z.number(),
  url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  baseRefName: text,
  headRefName: text,
  headRefOid: text,
  headRepository: z.object({ name: text }).nullable(),
  headRepositoryOwner: z.object({ login: text }).nullable(),
  isCrossRepository: z.boolean().catch(true),
  reviewDecision: text,
  reviews: z.array(commentSchema).catch([]),
  comments: z.array(commentSchema).catch([]),
});
export type PullView = z.output<typeof viewSchema>;

const lineCommentSchema = z.object({
  path: text,
  line: z.number().nullish(),
  body: text,
  user: z.object({ login: text }).nullish(),
});

const listedSchema = z.object({
  html_url: z.url(),
  state: z.string(),
  user: z.object({ login: text }).nullable(),
  base: z.object({ ref: z.string() }),
  head: z.object({ sha: z.string(), repo: z.object({ full_name: z.string() }).nullable() }),
});

export interface ListedPull {
  url: string;
  isOpen: boolean;
  author?: string;
  head: RemoteBranch;
  base: RemoteBranch;
  commit: string;
}

/** Takes the pull request's address, because with a number or a branch gh would guess the repository. */
export const viewPull = (git: Git, url: string): Promise<PullView> =>
  ghJson(git, ['pr', 'view', url, '--json', Object.keys(viewSchema.shape).join(',')], viewSchema);

/** Undefined once the fork that the pull request came from is deleted. */
export function headOf({ headRepository, headRepositoryOwner, headRefName }: PullView): RemoteBranch | undefined {
  if (!headRepository?.name || !headRepositoryOwner?.login) return undefined;
  return { repository: `${headRepositoryOwner.login}/${headRepository.name}`, branch: headRefName };
}

const labelOf = ({ repository, branch }: RemoteBranch): string => `${ownerOf(repository)}:${branch}`;

/** The pull requests from one branch into the repository at `baseUrl`, the latest first. */
export async function listPulls(git: Git, baseUrl: string, head: RemoteBranch): Promise<ListedPull[]> {
  const { host, repository } = locate(baseUrl);
  // `gh pr view owner:branch` looks only among the last 30 from anyone's branch of that name.
  const filter = ['--method=GET', '--raw-field=state=all', `--raw-field=head=${labelOf(head)}`];
  const args = ['api', `repos/${repository}/pulls`, `--hostname=${host}`, ...filter];
  return (await ghJson(git, args, z.array(listedSchema)))
    .filter((pull) => pull.head.repo?.full_name === head.repository)
    .map((pull) => ({
      url: pull.html_url,
      isOpen: pull.state === 'open',
      author: pull.user?.login,
      head,
      base: { repository, branch: pull.base.ref },
      commit: pull.head.sha,
    }));
}

/** Returns the new pull request's address. */
export async function createPull(
  git: Git,
  { host, head, base }: { host: string; head: RemoteBranch; base: RemoteBranch },
  message: string,
): Promise<string> {
  const [title, ...body] = message.trim().split('\n');
  const flags = [
    `--repo=${host}/${base.repository}`,
    `--head=${head.repository === base.repository ? head.branch : labelOf(head)}`,
    `--base=${base.branch}`,
    `--title=${title}`,
    `--body=${body.join('\n').trim()}`,
  ];
  return (await gh(git, ['pr', 'create', ...flags])).trim().split('\n').at(-1) ?? '';
}

const commentsOf = ({ reviews, comments }: PullView): string[] =>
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
    comments: commentsOf(view).length,
    tree: /^[0-9a-f]+$/.test(pushed) ? await resolve(git, `${pushed}^{tree}`) : undefined,
  };
}

/** Reviews and comments, those on lines included. */
export async function allComments(git: Git, view: PullView): Promise<string[]> {
  const { host, repository } = locate(view.url);
  const route = `repos/${repository}/pulls/${view.number}/comments`;
  const onLines = await ghLines(git, ['api', route, '--paginate', '--jq=.[]', `--hostname=${host}`], lineCommentSchema);
  return [
    ...commentsOf(view),
    ...onLines.map(({ path, line, body, user }) => `${user?.login} on ${path}${line ? `:${line}` : ''}: ${body}`),
  ];
}
