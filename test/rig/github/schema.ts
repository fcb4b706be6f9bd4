// The part of GitHub's GraphQL schema that gh and Muster ask for, over the mock's state.
import { connection } from './graphql.ts';
import { openPull } from './pulls.ts';
import { remoteUrl, USER } from './repositories.ts';

const UNSTARTED = ['QUEUED', 'WAITING', 'REQUESTED', 'PENDING'];

export const isFinished = ({ state }) => state !== 'IN_PROGRESS' && !UNSTARTED.includes(state);

function notFound(what) {
  throw Object.assign(new Error(`Could not resolve to ${what}.`), { type: 'NOT_FOUND' });
}

const actor = (login) => ({ __typename: 'User', id: `user:${login}`, login, name: '' });

function checkNode({ repository }, run) {
  const { id, name, state, workflow, event, isStatus } = run;
  const time = new Date(Date.UTC(2026, 0, 1, 0, id)).toISOString().replace('.000', '');
  if (isStatus) {
    const status = { context: name, state, targetUrl: null, createdAt: time, description: '', isRequired: false };
    return { __typename: 'StatusContext', ...status };
  }
  return {
    __typename: 'CheckRun',
    name,
    status: isFinished(run) ? 'COMPLETED' : state,
    conclusion: isFinished(run) ? state : null,
    startedAt: UNSTARTED.includes(state) ? null : time,
    completedAt: isFinished(run) ? time : null,
    detailsUrl: `${repository.url}/actions/runs/1/job/${id}`,
    checkSuite: { workflowRun: { event, workflow: { name: workflow } } },
    isRequired: false,
  };
}

function commitNode(pull) {
  const oid = pull.headOid();
  const runs = pull.checks.filter((run) => run.oid === oid).map((run) => checkNode(pull, run));
  return { oid, statusCheckRollup: runs.length > 0 ? { contexts: connection(runs) } : null };
}

const remarkNode = ({ author, body, state }, index) => ({
  id: `remark:${index}`,
  author: actor(author),
  authorAssociation: 'MEMBER',
  body,
  state,
  commit: null,
  createdAt: null,
  submittedAt: null,
  includesCreatedEdit: false,
  isMinimized: false,
  minimizedReason: null,
  reactionGroups: [],
  url: '',
  viewerDidAuthor: author === USER,
});

const pullNode = (state, pull) => ({
  __typename: 'PullRequest',
  id: pull.url,
  number: pull.number,
  url: pull.url,
  state: pull.state,
  title: pull.title,
  baseRefName: pull.base,
  headRefName: pull.head,
  headRefOid: pull.headOid,
  headRepository: () => repositoryNode(state, pull.headRepository),
  headRepositoryOwner: actor(pull.headRepository.owner),
  isCrossRepository: pull.headRepository !== pull.repository,
  reviewDecision: pull.reviews.findLast((review) => review.state !== 'COMMENTED')?.state,
  reviews: connection(pull.reviews.map(remarkNode)),
  comments: connection(pull.comments.map(remarkNode)),
  commits: () => ({ nodes: [{ commit: commitNode(pull) }] }),
});

function repositoryNode(state, repository) {
  const { name, owner, url, parent, canPush } = repository;
  const pulls = state.pulls.filter((pull) => pull.repository === repository).reverse();
  return {
    __typename: 'Repository',
    id: name,
    databaseId: state.repositories.indexOf(repository) + 1,
    name: name.split('/')[1],
    nameWithOwner: name,
    owner: actor(owner),
    url,
    sshUrl: remoteUrl(name),
    description: '',
    hasIssuesEnabled: true,
    hasWikiEnabled: false,
    mergeCommitAllowed: true,
    rebaseMergeAllowed: true,
    squashMergeAllowed: true,
    viewerPermission: canPush ? (owner === USER ? 'ADMIN' : 'WRITE') : 'READ',
    defaultBranchRef: () => ({ name: repository.defaultBranch() }),
    parent: () => parent && repositoryNode(state, parent),
    pullRequest: ({ number }) =>
      pullNode(
        state,
        pulls.find((pull) => pull.number === number) ?? notFound(`a PullRequest with the number of ${number}`),
      ),
    pullRequests({ headRefName, states, ...page }) {
      const found = pulls.filter((pull) => pull.head === headRefName && (states?.includes(pull.state) ?? true));
      return connection(found.map((pull) => pullNode(state, pull)))(page);
    },
  };
}

/** GitHub ignores the case of a repository's name. */
export const findRepository = ({ repositories }, name) =>
  repositories.find((repository) => repository.name.toLowerCase() === name.toLowerCase());

/** Queries and mutations. */
export const schemaRoot = (state) => ({
  __typename: 'Query',
  // gh asks which fields the server has.
  __type: ({ name }) => ({ fields: name === 'WorkflowRun' ? [{ name: 'event' }] : [] }),
  viewer: actor(USER),
  node: ({ id }) => pullNode(state, state.pulls.find(({ url }) => url === id) ?? notFound(`a node with the id ${id}`)),
  repository: ({ owner, name }) =>
    repositoryNode(
      state,
      findRepository(state, `${owner}/${name}`) ?? notFound(`a Repository with the name '${owner}/${name}'`),
    ),
  createPullRequest({ input: { repositoryId, headRefName: head, baseRefName: base, title, body } }) {
    const pull = openPull(state, findRepository(state, repositoryId), { head, base, title, body });
    return { pullRequest: pullNode(state, pull) };
  },
});
