import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { retryOperation } from '../../../shared/contract/jobs/commands';
import * as contract from '../../../shared/contract/landing/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Removal } from '../archives/removal';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { Checks } from '../checks/checks';
import type { GitHooks } from '../checks/git-hooks';
import type { FullRefresh } from '../git-status/full-refresh';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Titles } from '../titles/register';
import { defineFileOperation } from '../worktrees/operation';
import type { WorkingCopies } from '../worktrees/working-copy';
import { Batches, landBatch } from './batches';
import { CommitMessages } from './commit-messages';
import { Committer } from './committer';
import type { JudgeLink } from './judge-link';
import { landingState, landOperation } from './landing';
import { LandingCommits } from './landing-commits';
import { LandingPlanner, landParamsSchema } from './landing-planner';
import { LastLandings } from './last-landings';
import { previewLanding } from './preview';
import { PullRequests } from './pull-requests';
import { PushPlanner, pushParamsSchema } from './push-planner';
import { pushOperation } from './pushes';
import { resolveOperation } from './resolver';
import { UpdatePlanner, updateParamsSchema } from './update-planner';
import { type UpdateInput, updateOperation } from './updates';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  lifetime: Lifetime;
  operations: Operations;
  checkouts: Checkouts;
  workingCopies: WorkingCopies;
  checkpoints: Checkpoints;
  gitStatus: GitStatusTracker;
  fullRefresh: FullRefresh;
  checks: Checks;
  gitHooks: GitHooks;
  removal: Removal;
  titles: Titles;
}

/** What the features above use. */
export interface Landing {
  judge: JudgeLink;
  lastLandings: LastLandings;
  pullRequests: PullRequests;
  update(input: UpdateInput & { agent: string; operationId?: string }): Promise<unknown>;
  push(input: CommandParams<'pull.publish'>): Promise<unknown>;
}

export function registerLanding(deps: Deps): { committer: Committer; landing: Landing } {
  const { store, agents, commands, lifetime, operations, checkouts } = deps;
  const { workingCopies, checkpoints, gitStatus, fullRefresh, checks, gitHooks, removal, titles } = deps;
  const judge: JudgeLink = { current: undefined };
  const lastLandings = new LastLandings(agents);
  const messages = new CommitMessages({
    agents,
    transcripts: store.transcripts,
    history: checkpoints.history,
    workingCopies,
    gitStatus,
  });
  const committer = new Committer({ workingCopies, gitHooks, messages });
  const commits = new LandingCommits({ gitHooks, messages });
  const pullRequests = new PullRequests({ lifetime, workingCopies, removal });
  const planner = new LandingPlanner({ checks, commits, batches: new Batches(workingCopies, lastLandings), judge });
  const landing = landOperation({ lifetime, checkouts, messages, planner, lastLandings, titles });
  const updating = updateOperation(messages, new UpdatePlanner({ gitHooks, messages, committer }));
  const pushPlanner = new PushPlanner({ gitStatus, messages, committer, judge });
  const pushing = pushOperation({ gitHooks, messages, pullRequests, planner: pushPlanner });
  const land = defineFileOperation(operations, workingCopies, landing);
  const update = defineFileOperation(operations, workingCopies, updating);
  const push = defineFileOperation(operations, workingCopies, pushing);

  agents.addHooks({
    describe: (agent, { git }) => git?.worktree && { git: { ...git, landing: landingState(operations, agent) } },
  });
  fullRefresh.onStart(() => pullRequests.refreshOpen());
  lifetime.onClose(() => pullRequests.dispose());

  commands.handle(contract.land, land);
  commands.handle(contract.landAll, (input) => landBatch(land, input));
  commands.handle(contract.preview, ({ agent, onto }) =>
    previewLanding({ gitStatus, checks, messages, commits }, workingCopies.find(agent), onto),
  );
  commands.handle(contract.saveDraft, ({ agent, message }) => messages.saveDraft(agents.find(agent), message));
  commands.handle(contract.update, update);
  commands.handle(contract.resolve, defineFileOperation(operations, workingCopies, resolveOperation(checkpoints)));
  commands.handle(contract.publishPull, async (input) => agents.find((await push(input)).agentId).describe());
  agentHandlers(commands, agents)(contract.refreshPull, (agent) => pullRequests.refresh(workingCopies.of(agent)));
  commands.handle(contract.sendPullFeedback, ({ agent, operationId }) =>
    pullRequests.sendFeedback(workingCopies.find(agent), operationId),
  );

  // It runs on the same files as before, with the options that the user has added.
  commands.handle(retryOperation, ({ id, skipCheck, noVerify, confirmed, message, operationId }) => {
    const { kind, agentId: agent, params } = operations.find(id);
    const given = { agent, operationId, ...(noVerify && { noVerify }), ...(message && { message }) };
    if (kind === 'land') {
      const { batch = [], ...own } = landParamsSchema.parse(params);
      const input = { ...own, ...given, ...(skipCheck && { skipCheck }), ...(confirmed && { confirmed }) };
      // The refusal of a batch is shown on its first agent, and what the user answers there is for all of it.
      if (batch[0]?.agentId !== agent || message) return land(input);
      const { agent: _agent, tree: _tree, ...options } = input;
      const all = batch.map(({ agentId, tree }) => ({ agent: agents.find(agentId).record.name, tree }));
      return landBatch(land, { ...options, agents: all }).then(([first]) => first);
    }
    if (kind === 'update') return update({ ...updateParamsSchema.parse(params), ...given });
    if (kind !== 'push')
      throw new MusterError('unsupported', 'Only a landing, an update or a push can be tried again.');
    return push({ ...pushParamsSchema.parse(params), ...given, ...(confirmed && { confirmed }) });
  });

  return { committer, landing: { judge, lastLandings, pullRequests, update, push } };
}
