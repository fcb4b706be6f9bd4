import type { Agent } from '../../shared/agent';
import type { WorkResults } from '../../shared/work-commands';
import type { Supervisor } from '../agents/supervisor';
import type { Work } from '../work/work';
import type { Handlers } from './commands';

/** The part of the command table that is about repositories. */
export function workHandlers(work: Work): Pick<Handlers, keyof WorkResults> {
  const { places, setup, scripts, archives, undo, review, radar, landing, pulls, races } = work;
  const find = (agent: string): Supervisor => work.roster.find(agent);
  const described = async (agent: Promise<Supervisor>): Promise<Agent> => (await agent).describe();
  const done = async (acting: unknown): Promise<null> => {
    await acting;
    return null;
  };

  return {
    'workspace.branches': ({ workspaceId }) => places.branches(workspaceId),
    'workspace.lock': ({ workspaceId, isLocked }) => done(work.sharing.lock(workspaceId, isLocked)),

    'setup.read': ({ workspaceId }) => setup.read(workspaceId),
    'setup.confirm': ({ workspaceId, digest }) => setup.confirm(workspaceId, digest),
    'setup.write': ({ workspaceId }) => setup.writeSuggestion(workspaceId),
    'script.start': ({ agent, script }) => described(scripts.startFor(find(agent), script)),
    'script.address': async ({ agent }) => ({ url: await scripts.address(find(agent)) }),

    'worktree.remake': ({ agent }) => described(archives.remake(find(agent))),
    'worktree.losses': ({ agent }) => archives.losses(find(agent)),
    'archive.list': () => archives.list(),
    'archive.restore': ({ archive }) => described(archives.restore(archive)),
    'archive.delete': ({ archive }) => archives.delete(archive),

    'turn.undo': ({ agent, ...options }) => undo.step(find(agent), 'undo', options),
    'turn.redo': ({ agent, ...options }) => undo.step(find(agent), 'redo', options),

    'review.changes': ({ agent, scope }) => review.changes(find(agent), scope),
    'review.patch': async ({ agent, from, to }) => ({ patch: await review.patch(find(agent), from, to) }),
    'review.file': ({ agent, ...range }) => review.file(find(agent), range),
    'review.markViewed': ({ agent, ...file }) => done(review.markViewed(find(agent), file)),
    'review.finish': ({ agent, to }) => done(review.finish(find(agent), to)),
    'review.revert': ({ agent, hunk, ...range }) => undo.revert(find(agent), range, hunk),
    'review.comments': ({ agent }) => review.comments(find(agent)),
    'review.comment': ({ agent, ...comment }) => review.comment(find(agent), comment),
    'review.send': ({ agent }) => review.send(find(agent)),
    'review.ask': ({ agent, ...wanted }) => described(review.ask(find(agent), wanted)),

    'radar.list': ({ agent }) => radar.list(agent === undefined ? undefined : find(agent)),
    'radar.dismiss': ({ id }) => done(radar.dismiss(id)),
    'radar.tell': ({ id }) => done(radar.tell(id)),

    'land.start': ({ agent, ...options }) => landing.land(find(agent), options),
    'land.cancel': ({ agent }) => done(landing.cancel(find(agent))),
    'land.preview': ({ agent }) => landing.preview(find(agent)),
    'land.update': ({ agent, handBack }) => work.branches.update(find(agent), handBack),
    'land.sendFailure': ({ agent }) => scripts.sendFailure(find(agent)),

    'pull.publish': ({ agent, ...options }) => described(pulls.publish(find(agent), options)),
    'pull.refresh': ({ agent }) => described(pulls.refresh(find(agent))),
    'pull.send': ({ agent }) => pulls.send(find(agent)),

    'race.start': async (params) => (await races.start(params)).map((agent) => agent.describe()),
    'race.standings': ({ race }) => races.standings(race),
    'race.archiveRest': ({ agent, confirmed }) => races.archiveRest(find(agent), confirmed),
  };
}
