// The mock's pull requests: what GitHub refuses to open, and what a test can do to one that is open.
import { USER } from './repositories.ts';

const rootOf = (repository) => (repository.parent ? rootOf(repository.parent) : repository);

const refusal = (message) => Object.assign(new Error(message), { type: 'UNPROCESSABLE' });

/** The repository and the branch that `branch` or `owner:branch` names. */
function findHead(repositories, repository, label) {
  const [branch, owner = repository.owner] = label.split(':').reverse();
  const network = [repository, ...repositories].filter((other) => rootOf(other) === rootOf(repository));
  return { headRepository: network.find((other) => other.owner === owner), head: branch };
}

export function openPull({ rig, repositories, pulls }, repository, { head: label, base, title, body, author = USER }) {
  const { headRepository, head } = findHead(repositories, repository, label);
  const commit = headRepository?.branches()[head];
  const noCommits = `No commits between ${base} and ${label}`;
  if (!commit) throw refusal(`Head sha can't be blank, ${noCommits}, Head ref must be a branch`);
  if (!repository.branches()[base]) throw refusal(`Base sha can't be blank, ${noCommits}, Base ref must be a branch`);
  const siblings = pulls.filter((other) => other.repository === repository);
  const isSame = (other) => other.headRepository === headRepository && other.head === head && other.base === base;
  if (siblings.some((other) => other.state === 'OPEN' && isSame(other)))
    throw refusal(`A pull request already exists for ${headRepository.owner}:${head}.`);
  repository.git('fetch', headRepository.path, commit);
  if (repository.git('rev-list', `refs/heads/${base}..${commit}`) === '') throw refusal(noCommits);

  const number = siblings.length + 1;
  const ref = `refs/pull/${number}/head`;
  let laggingAt;
  const pull = {
    repository,
    number,
    url: `${repository.url}/pull/${number}`,
    state: 'OPEN',
    headRepository,
    head,
    base,
    title,
    body,
    author,
    checks: [],
    reviews: [],
    comments: [],
    lineComments: [],

    /** The commit that the API reports. While the pull request is open, its ref follows its branch. */
    headOid() {
      if (pull.state === 'OPEN' && headRepository.branches()[head])
        repository.git('fetch', headRepository.path, `+refs/heads/${head}:${ref}`);
      return laggingAt ?? repository.git('rev-parse', ref);
    },

    /** Keeps the API at the present commit, as it is for a moment after a push. Returns what ends that. */
    lag() {
      laggingAt = pull.headOid();
      return () => {
        laggingAt = undefined;
      };
    },

    /** Merges into the base, in git too. Returns the base's new commit. */
    merge({ squash = false, deleteBranch = false } = {}) {
      pull.headOid();
      const merged = repository.change(base, (clone) => {
        rig.git(clone, 'fetch', 'origin', ref);
        rig.git(clone, 'merge', ...(squash ? ['--squash'] : ['--no-ff', '--no-commit']), 'FETCH_HEAD');
        rig.git(clone, 'commit', '-m', `${title} (#${number})`);
      });
      pull.state = 'MERGED';
      if (deleteBranch) headRepository.git('branch', '-D', head);
      return merged;
    },

    close() {
      pull.headOid();
      pull.state = 'CLOSED';
    },

    /**
     * Adds runs to the present commit, each later than the last. A run is `{ name, state, workflow, event, log }`, where
     * `state` is a conclusion or a status of GitHub's. With `isStatus` it is a commit status, and not a job of Actions.
     */
    addChecks(...runs) {
      const oid = pull.headOid();
      for (const run of runs) {
        const id = pulls.flatMap(({ checks }) => checks).length + 1;
        pull.checks.push({ workflow: 'CI', event: 'pull_request', ...run, id, oid });
      }
    },

    /** `state` is APPROVED, CHANGES_REQUESTED or COMMENTED. */
    review: (state, text = '') => pull.reviews.push({ author: 'maintainer', state, body: text }),

    /** With `{ path, line }`, it is a comment on a line. */
    comment: (text, place) =>
      (place ? pull.lineComments : pull.comments).push({ author: 'maintainer', body: text, ...place }),
  };
  pulls.push(pull);
  pull.headOid();
  return pull;
}
