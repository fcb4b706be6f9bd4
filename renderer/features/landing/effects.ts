import type { Agent } from '../../../shared/contract/agents/schemas';
import type { ActionId, actions } from '../../../shared/contract/desktop/actions';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { showJob } from '../jobs/shown-job';
import { toggleReview } from '../review/store';
import { openServer, serverOf, shellHere, startJob, stepTurn, update } from './operations';

type ChangeAction = { [Id in ActionId]: (typeof actions)[Id]['menu'] extends 'Changes' ? Id : never }[ActionId];

/** What an action of the Changes menu does for this agent, or nothing where it does not apply. */
export function changeEffect(id: ChangeAction, agent: Agent): (() => unknown) | false | undefined {
  const { git, race, jobs = [] } = agent;
  const hasChanges = Boolean(git?.worktree && git.changes?.files);
  const server = serverOf(agent);
  switch (id) {
    case 'show-changes':
      return git?.changes && (() => toggleReview(agent.id));
    case 'undo-turn':
    case 'redo-turn':
      return git?.changes && (() => stepTurn(agent.id, id === 'undo-turn' ? 'undo' : 'redo'));
    case 'land':
    case 'pull-request':
      return hasChanges && !git?.landing && (() => openDialog({ kind: id, agentId: agent.id }));
    case 'bring':
      return (
        agent.host !== undefined && Boolean(git?.changes?.files) && (() => openDialog({ kind: id, agentId: agent.id }))
      );
    case 'update':
      return Boolean(git?.behind) && (() => update(agent));
    case 'standings':
      return race !== undefined && (() => openDialog({ kind: id, race }));
    case 'shell-here':
      return () => shellHere(agent);
    case 'run':
    case 'check':
      return !(id === 'run' && server) && (() => startJob(agent, id));
    case 'stop-run':
      return server && (() => call('job.stop', { job: server.id }));
    case 'show-output': {
      const job = server ?? jobs.toSorted((a, b) => b.startedAt - a.startedAt)[0];
      return job && (() => showJob(agent.id, job.id));
    }
    case 'open-server':
      return server && (() => openServer(agent.id));
  }
}
