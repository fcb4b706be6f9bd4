import * as contract from '../../../shared/contract/review/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { GitStatusTracker } from '../git-status/tracker';
import { defineFileOperation } from '../worktrees/operation';
import type { WorkingCopies } from '../worktrees/working-copy';
import { ReviewComments } from './comments';
import { revertOperation } from './reverts';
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
  workingCopies: WorkingCopies;
  checkpoints: Checkpoints;
  gitStatus: GitStatusTracker;
}

export function registerReview(deps: Deps): { review: Review } {
  const { store, agents, launcher, commands, lifetime, leases, operations, workingCopies, checkpoints, gitStatus } =
    deps;
  const notes = new StoredReviewNotes(agents, checkpoints.objects);
  const review = new Review({ workingCopies, history: checkpoints.history, gitStatus, notes });
  const comments = new ReviewComments({ lifetime, leases, gitStatus, notes });

  gitStatus.addShownTrees((agent) => review.shownTrees(agent));

  commands.handle(contract.getChanges, ({ agent, scope }) => review.changes(agents.find(agent), scope));
  commands.handle(contract.getPatch, async ({ agent, from, to }) => ({
    patch: await review.patch(agents.find(agent), from, to),
  }));
  commands.handle(contract.getFile, ({ agent, ...range }) => review.file(agents.find(agent), range));
  commands.handle(contract.markViewed, ({ agent, ...file }) =>
    notes.update(agents.find(agent), (before) => markViewed(before, file)),
  );
  commands.handle(contract.finish, ({ agent, to, base }) => review.finish(agents.find(agent), to, base));
  commands.handle(contract.revert, defineFileOperation(operations, workingCopies, revertOperation(checkpoints)));
  commands.handle(contract.listComments, ({ agent, ...range }) => comments.list(workingCopies.find(agent), range));
  commands.handle(contract.saveComment, ({ agent, ...comment }) => comments.save(workingCopies.find(agent), comment));
  commands.handle(contract.sendComments, ({ agent, operationId }) =>
    comments.send(workingCopies.find(agent), operationId),
  );
  commands.handle(contract.askReviewer, async ({ agent, ...wanted }) =>
    (await startReviewer({ launcher, review, files: store.files }, agents.find(agent), wanted)).describe(),
  );

  return { review };
}
