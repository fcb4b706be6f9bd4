import { type Command, InvalidArgumentError } from 'commander';
import type { CommandResults } from '../../shared/contract/command';
import { MB, memoryText } from '../platform/memory';
import { call } from './connection';
import { table } from './format';
import { print } from './output';

const MAX_PLACES = 1000;

const isAuto = (text: string): boolean => /^(auto|0)$/i.test(text.trim());

function megabytes(text: string): number {
  if (isAuto(text)) return 0;
  const [, size, unit] = /^(\d+(?:\.\d+)?) ?([MG])i?B?$/i.exec(text.trim()) ?? [];
  if (!unit || Number(size) === 0) throw new InvalidArgumentError('Give a size such as 4G or 800M, or auto.');
  return Math.ceil(Number(size) * (/g/i.test(unit) ? 1024 : 1));
}

function places(text: string): number {
  if (isAuto(text)) return 0;
  if (!/^\d+$/.test(text.trim()) || Number(text) > MAX_PLACES)
    throw new InvalidArgumentError(`Give a whole number up to ${MAX_PLACES}, or auto.`);
  return Number(text);
}

function capacityText({ maxLaunches, maxJobs, memoryLimitMb, hasScopes }: CommandResults['capacity.get']): string {
  const keptBy = hasScopes ? 'kept by Muster and by systemd' : 'kept while Muster runs';
  return table([
    ['agents that start at once', `${maxLaunches}`],
    ['jobs at once', `${maxJobs}`],
    ['memory for an agent or a job', `${memoryText(memoryLimitMb * MB)}, ${keptBy}`],
  ]);
}

export function addCapacityCommands(program: Command): void {
  program
    .command('capacity')
    .description('show or set how much of this machine agents and jobs may use')
    .option('--memory <size>', 'stop an agent or a job that holds more, such as 4G; or auto', megabytes)
    .option('--launches <count>', 'how many agents start at once; or auto', places)
    .option('--jobs <count>', 'how many setups, checks and hooks run at once; or auto', places)
    .action(async ({ memory, launches, jobs }: { memory?: number; launches?: number; jobs?: number }) => {
      if ((memory ?? launches ?? jobs) !== undefined)
        await call('preferences.set', { memoryLimitMb: memory, maxLaunches: launches, maxJobs: jobs });
      print(await call('capacity.get', {}), capacityText);
    });
}
