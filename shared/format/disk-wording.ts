import type { Archive } from '../contract/archives/schemas';
import type { Cleaned, CleanUp, DiskGroup, LastCleanUp, MeasuredItem } from '../contract/disk/schemas';
import { counted, listed } from '../util/text';
import { dayAndTime } from './wording';

export type Cleanable = MeasuredItem & { cleanUp: CleanUp; group: string; kind: string };

export function bytesText(bytes: number): string {
  if (bytes >= 999.5e6) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes > 999e3 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

export const totalBytes = (items: { bytes: number }[]): number => items.reduce((total, { bytes }) => total + bytes, 0);

/** The items that can be cleaned up, each with the names of its workspace and its kind. */
export const cleanablesOf = (groups: DiskGroup[]): Cleanable[] =>
  groups.flatMap(({ name: group, kinds }) =>
    kinds.flatMap(({ label: kind, items }) =>
      items.flatMap(({ cleanUp, ...item }) => (cleanUp ? { ...item, cleanUp, group, kind } : [])),
    ),
  );

export const rescuedText = ({ folder, paths }: NonNullable<Archive['rescued']>): string =>
  `files kept from ${listed(paths, paths.length)} in ${folder}`;

export const cleanedText = ({ removed, kept }: Cleaned): string =>
  [
    `Cleaned up ${counted(removed.length, 'item')}.`,
    ...kept.map(({ name, reason }) => `${name} stays: ${reason}`),
  ].join('\n');

export const lastCleanUpText = (last: LastCleanUp): string =>
  last.left > 0
    ? `A clean-up is under way, with ${counted(last.left, 'item')} left.`
    : `The last clean-up, ${dayAndTime(last.startedAt)}: ${cleanedText(last)}`;
