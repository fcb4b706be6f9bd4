import * as contract from '../../../shared/contract/review/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { AgentObjects } from '../checkpoints/agent-objects';
import type { BaseGuard } from '../checkpoints/base-guard';
import type { CheckpointHistory } from '../checkpoints/history';
import type { FileRewriter } from '../checkpoints/rewriter';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import { ReviewComments } from './comments';
import { Reverts } from './reverts';
import { Review } from './review';
import { markViewed } from './review-notes';
import { startReviewer } from './reviewer';
import { StoredReviewNotes } from './stored-notes';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  commands: Dispatcher;
  lifetime: Lifetime;
  leases: Leases;
  operations: Operations;
  agentObjects: AgentObjects;
  folders: AgentFolders;
  checkpointHistory: CheckpointHistory;
  rewriter: FileRewriter;
  baseGuard: BaseGuard;
  gitStatus: GitStatusTracker;
}

export function registerReview(deps: Deps): { review: Review } {
  const { store, agents, launcher, commands, lifetime, leases, operations, agentObjects, folders } = deps;
  const { checkpointHistory, rewriter, baseGuard, gitStatus } = deps;
  const notes = new StoredReviewNotes(agents, agentObjects);
  const review = new Review({ folders, checkpointHistory, gitStatus, notes });
  const comments = new ReviewComments({ lifetime, leases, folders, gitStatus, notes });
  const reverts = new Reverts({ agents, operations, folders, checkpointHistory, rewriter, baseGuard });

  commands.handle(contract.getChanges, ({ agent, scope }) => review.changes(agents.find(agent), scope));
  commands.handle(contract.getPatch, async ({ agent, from, to }) => ({
    patch: await review.patch(agents.find(agent), from, to),
  }));
  commands.handle(contract.getFile, ({ agent, ...range }) => review.file(agents.find(agent), range));
  commands.handle(contract.markViewed, ({ agent, ...file }) =>
    notes.update(agents.find(agent), (before) => markViewed(before, file)),
  );
  commands.handle(contract.finish, ({ agent, to, base }) => review.finish(agents.find(agent), to, base));
  commands.handle(contract.revert, (input) => reverts.start(input));
  commands.handle(contract.listComments, ({ agent, ...range }) => comments.list(agents.find(agent), range));
  commands.handle(contract.saveComment, ({ agent, ...comment }) => comments.save(agents.find(agent), comment));
  commands.handle(contract.sendComments, ({ agent, operationId }) => comments.send(agents.find(agent), operationId));
  commands.handle(contract.askReviewer, async ({ agent, ...wanted }) =>
    (await startReviewer({ launcher, review, files: store.files }, agents.find(agent), wanted)).describe(),
  );

  return { review };
}
