import type { Agent } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { Supervisor } from '../agents/supervisor';
import { saveDraft } from '../features/landing/commit-messages';
import type { LandParams } from '../features/landing/landing';
import type { PushParams } from '../features/landing/pulls';
import type { UpdateParams } from '../features/landing/updates';
import type { Work } from '../features/worktrees/work';
import type { Handlers } from './commands';

/** The part of the command table that is about repositories. `indexPruned` waits until erased agents are out of search. */
export function workHandlers(work: Work, indexPruned: () => Promise<void> | undefined): Partial<Handlers> {
  const { places, setup, jobs, scripts, operations, archives, undo, review, radar, landing, updates, pulls, races } =
    work;
  const find = (agent: string): Supervisor => work.roster.find(agent);
  const described = async (agent: Promise<Supervisor>): Promise<Agent> => (await agent).describe();
  const done = async (acting: unknown): Promise<null> => {
    await acting;
    return null;
  };

  return {
    'workspace.branches': ({ workspaceId }) => places.branches(workspaceId),
    'workspace.list': () => work.workspaces.refresh(),
    'workspace.locate': ({ workspaceId, path }) => work.moves.locate(workspaceId, path),
    'workspace.lock': ({ workspaceId, isLocked }) => done(work.sharing.lock(workspaceId, isLocked)),

    'setup.read': ({ workspaceId }) => setup.read(workspaceId),
    'setup.confirm': ({ workspaceId, digest }) => setup.confirm(workspaceId, digest),
    'setup.write': ({ workspaceId }) => setup.writeSuggestion(workspaceId),

    'job.start': ({ agent, kind, fresh }) => {
      if (kind === 'check') return work.checks.runFor(find(agent), fresh);
      return kind === 'run' ? scripts.startServer(find(agent)) : scripts.setUpAgain(find(agent));
    },
    'job.list': ({ agent }) => {
      const id = agent && find(agent).record.id;
      return jobs.all(({ agentId }) => agentId === (id ?? agentId));
    },
    'job.output': async ({ job }) => {
      // The state is read first, so that the text of a job that has ended is all of it.
      const found = jobs.find(job);
      return { ...found, text: await jobs.output(found.id) };
    },
    'job.stop': ({ job }) => jobs.stop(jobs.find(job).id),
    'job.address': async ({ agent }) => ({ url: await scripts.address(find(agent)) }),
    'job.send': ({ agent, job, operationId }) => scripts.sendFailure(find(agent), job, operationId),

    'operation.cancel': ({ agent, id }) => done(operations.cancel(find(agent).record.id, id)),
    'operation.dismiss': ({ agent, id }) =>
      done(operations.dismiss(find(agent).record.id, (record) => record.id === id)),
    'operation.retry': ({ agent: _, id, skipCheck, noVerify, confirmed, message, operationId }) => {
      const { kind, agentId: agent, params } = operations.find(id);
      const given = { agent, operationId, ...(noVerify && { noVerify }), ...(message && { message }) };
      if (kind === 'land')
        return done(landing.land({ ...(params as LandParams), ...given, ...(skipCheck && { skipCheck }) }));
      if (kind === 'update') return done(updates.update({ ...(params as UpdateParams), ...given }));
      if (kind === 'push')
        return done(pulls.publish({ ...(params as PushParams), ...given, ...(confirmed && { confirmed }) }));
      throw new MusterError('unsupported', 'Only a landing, an update or a push can be tried again.');
    },

    'worktree.remake': ({ agent, operationId }) => described(archives.remake(agent, operationId)),
    'worktree.losses': ({ agent }) => work.removal.losses(find(agent)),
    'archive.list': () => archives.list(),
    'archive.restore': ({ archive, operationId }) => described(archives.restore(archive, operationId)),
    'archive.delete': ({ archive }) => archives.delete(archive).finally(indexPruned),

    'turn.preview': ({ agent, direction, ...target }) => undo.preview(find(agent), direction, target),
    'turn.undo': (params) => undo.step('undo', params),
    'turn.redo': (params) => undo.step('redo', params),

    'review.changes': ({ agent, scope }) => review.changes(find(agent), scope),
    'review.patch': async ({ agent, from, to }) => ({ patch: await review.patch(find(agent), from, to) }),
    'review.file': ({ agent, ...range }) => review.file(find(agent), range),
    'review.markViewed': ({ agent, ...file }) => done(review.markViewed(find(agent), file)),
    'review.finish': ({ agent, to, base }) => done(review.finish(find(agent), to, base)),
    'review.revert': (params) => work.reverts.revert(params),
    'review.comments': ({ agent, ...range }) => review.comments(find(agent), range),
    'review.comment': ({ agent, ...comment }) => done(review.comment(find(agent), comment)),
    'review.send': ({ agent, operationId }) => review.send(find(agent), operationId),
    'review.ask': ({ agent, ...wanted }) => described(review.ask(find(agent), wanted)),

    'radar.list': ({ agent }) => radar.list(agent === undefined ? undefined : find(agent)),
    'radar.dismiss': ({ id }) => done(radar.dismiss(id)),
    'radar.tell': ({ id, operationId }) => done(radar.tell(id, operationId)),

    'land.start': (params) => landing.land(params),
    'land.preview': ({ agent, onto }) => landing.preview(find(agent), onto),
    'land.draft': ({ agent, message }) => done(saveDraft(work, find(agent), message)),
    'land.update': (params) => updates.update(params),
    'land.resolve': (params) => work.merges.resolve(params),

    'pull.publish': (params) => described(pulls.publish(params)),
    'pull.refresh': ({ agent }) => described(pulls.refresh(find(agent))),
    'pull.send': ({ agent, operationId }) => pulls.send(find(agent), operationId),

    'race.start': async (params) => (await races.start(params)).map((agent) => agent.describe()),
    'race.standings': ({ race }) => races.standings(race),
    'race.archiveRest': ({ agent, confirmed }) => races.archiveRest(find(agent), confirmed),
  };
}
