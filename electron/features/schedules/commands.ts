import * as contract from '../../../shared/contract/schedules/commands';
import type { Dispatcher } from '../../core/dispatcher';
import type { Doctor } from '../../core/doctor';
import type { Snapshot } from '../../core/snapshot';
import type { Schedules } from './schedules';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  schedules: Schedules;
}

export function registerScheduleCommands({ commands, snapshot, doctor, schedules }: Deps): void {
  snapshot.add(contract.schedulesSnapshot, () => ({ lapses: schedules.lapses }));
  doctor.add(() => schedules.lapses.map((lapse) => `The schedule ${lapse}`));

  commands.handle(contract.list, () => schedules.list());
  commands.handle(contract.add, (input) => schedules.add(input).then(() => schedules.get(input.name)));
  commands.handle(contract.runNow, ({ name }) => schedules.runNow(name).then(() => schedules.get(name)));
  commands.handle(contract.pause, ({ name, isPaused }) => {
    schedules.pause(name, isPaused);
    return schedules.get(name);
  });
  commands.handle(contract.remove, ({ name }) => schedules.remove(name));
  commands.handle(contract.dismiss, () => schedules.dismiss());
}
