import { runTurn } from '../features/runs/run';
import type { Core, Handlers } from './commands';

export function unattendedHandlers({ teams, schedules }: Core): Partial<Handlers> {
  return {
    'agent.run': (params, { signal }) => runTurn(teams, params, signal),
    'schedule.list': () => schedules.list(),
    'schedule.add': (params) => schedules.add(params).then(() => schedules.get(params.name)),
    'schedule.runNow': ({ name }) => schedules.runNow(name).then(() => schedules.get(name)),
    'schedule.pause': ({ name, isPaused }) => {
      schedules.pause(name, isPaused);
      return schedules.get(name);
    },
    'schedule.remove': ({ name }) => {
      schedules.remove(name);
      return null;
    },
    'schedule.dismiss': () => {
      schedules.dismiss();
      return null;
    },
  };
}
