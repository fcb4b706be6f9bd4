import * as contract from '../../../shared/contract/review/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Reverts } from './reverts';
import type { Review } from './review';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  review: Review;
  reverts: Reverts;
}

export function registerReviewCommands({ commands, roster, review, reverts }: Deps): void {
  commands.handle(contract.getChanges, ({ agent, scope }) => review.changes(roster.find(agent), scope));
  commands.handle(contract.getPatch, async ({ agent, from, to }) => ({
    patch: await review.patch(roster.find(agent), from, to),
  }));
  commands.handle(contract.getFile, ({ agent, ...range }) => review.file(roster.find(agent), range));
  commands.handle(contract.markViewed, ({ agent, ...file }) => review.markViewed(roster.find(agent), file));
  commands.handle(contract.finish, ({ agent, to, base }) => review.finish(roster.find(agent), to, base));
  commands.handle(contract.revert, (input) => reverts.revert(input));
  commands.handle(contract.listComments, ({ agent, ...range }) => review.comments(roster.find(agent), range));
  commands.handle(contract.saveComment, ({ agent, ...comment }) => review.comment(roster.find(agent), comment));
  commands.handle(contract.sendComments, ({ agent, operationId }) => review.send(roster.find(agent), operationId));
  commands.handle(contract.askReviewer, async ({ agent, ...wanted }) =>
    (await review.ask(roster.find(agent), wanted)).describe(),
  );
}
