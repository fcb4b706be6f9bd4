// The part of GitHub's REST API that gh and Muster ask for, over the mock's state.
import { HOST } from './repositories.ts';
import { findRepository, isFinished } from './schema.ts';

const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };

function paged(items, url) {
  const [page, size] = [Number(url.searchParams.get('page') ?? 1), Number(url.searchParams.get('per_page') ?? 30)];
  const next = new URL(url);
  next.searchParams.set('page', `${page + 1}`);
  const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: items.slice((page - 1) * size, page * size) };
}

function listPulls(pulls, url) {
  const { head = '', state = 'open' } = Object.fromEntries(url.searchParams);
  const listed = pulls.toReversed().map((pull) => ({
    html_url: pull.url,
    state: pull.state === 'OPEN' ? 'open' : 'closed',
    user: { login: pull.author },
    base: { ref: pull.base },
    head: {
      label: `${pull.headRepository.owner}:${pull.head}`,
      sha: pull.headOid(),
      repo: { full_name: pull.headRepository.name },
    },
  }));
  // GitHub ignores a head that names no owner.
  const hasHead = (pull) => !head.includes(':') || pull.head.label === head;
  return paged(
    listed.filter((pull) => hasHead(pull) && ['all', pull.state].includes(state)),
    url,
  );
}

const jobsOf = (pulls) => pulls.flatMap(({ checks }) => checks).filter(({ isStatus }) => !isStatus);
const statusOf = (jobs) => (jobs.every(isFinished) ? 'completed' : 'in_progress');

/** The answer to a GET, as `{ status, headers, body }`. All of a repository's jobs are in one run. */
export function answerRest(state, url) {
  const download = /^\/downloads\/(\d+)$/.exec(url.pathname)?.[1];
  if (download) return { body: jobsOf(state.pulls).find(({ id }) => id === Number(download)).log };

  const [, name = '', path = ''] = /^\/repos\/([^/]+\/[^/]+)\/(.*)/.exec(url.pathname) ?? [];
  const repository = findRepository(state, name);
  if (!repository) return NOT_FOUND;
  const pulls = state.pulls.filter((pull) => pull.repository === repository);
  const id = Number(/\d+/.exec(path)?.[0]);
  const pull = pulls.find(({ number }) => number === id);
  const job = jobsOf(pulls).find((each) => each.id === id);
  switch (path.replace(/\d+/, 'ID')) {
    case 'pulls':
      return listPulls(pulls, url);
    case 'pulls/ID/comments':
      return pull
        ? paged(
            pull.lineComments.map(({ author, ...comment }) => ({ ...comment, user: { login: author } })),
            url,
          )
        : NOT_FOUND;
    case 'actions/runs/ID':
      return { body: { id, workflow_id: 1, status: statusOf(jobsOf(pulls)) } };
    case 'actions/workflows/ID':
      return { body: { id, name: 'CI' } };
    case 'actions/jobs/ID':
      return job ? { body: { id, run_id: 1, name: job.name, status: statusOf([job]) } } : NOT_FOUND;
    case 'actions/jobs/ID/logs':
      return job?.log && isFinished(job)
        ? { status: 302, headers: { location: `http://logs.${HOST}/downloads/${id}` }, body: '' }
        : NOT_FOUND;
    default:
      return NOT_FOUND;
  }
}
