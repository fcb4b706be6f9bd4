import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { STATUSES, type Status } from '../../shared/contract/agents/constants';
import { MusterError } from '../../shared/contract/errors';
import type { Limit } from '../../shared/contract/teams/constants';
import type { Limits } from '../../shared/contract/teams/schemas';

/** Far more than the longest message, so that an endless input is refused instead of buffered. */
const MAX_INPUT_CHARS = 4_000_000;

/** A TEXT argument, where `-` stands for standard input. */
export async function readText(argument: string): Promise<string> {
  if (argument !== '-') return argument;
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_INPUT_CHARS)
      throw new MusterError('invalid', 'The text must be at most 1,000,000 characters.');
  }
  return text;
}

export async function readOptionalText(argument: string | undefined): Promise<string | undefined> {
  return argument === undefined ? undefined : readText(argument);
}

export function count(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

export function seconds(value: string): number {
  if (!/^\d*\.?\d+$/.test(value)) throw new InvalidArgumentError('It must be a number of seconds.');
  return Number(value);
}

export function statuses(value: string): Status[] {
  return value.split(',').map((name) => {
    const status = STATUSES.find((known) => known === name.trim());
    if (!status) throw new InvalidArgumentError(`The statuses are ${STATUSES.join(', ')}.`);
    return status;
  });
}

/** Refuses an empty path, such as from an unset variable, which would otherwise mean the current folder. */
export function absolute(path: string): string {
  if (path === '') throw new MusterError('invalid', 'The path is empty.');
  return resolve(path);
}

export function paths(value: string, earlier: string[] = []): string[] {
  return [...earlier, absolute(value)];
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export const keyOption = (): Option => new Option('--key <key>', 'an idempotency key: repeating it does nothing new');

export function pairs(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = value.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [value.slice(0, at)]: value.slice(at + 1) };
}

/** Comma-separated names. An empty string gives none. */
export function names(value: string): string[] {
  return value.split(',').flatMap((name) => name.trim() || []);
}

/** Parses a limit such as `tool-calls=200`. */
export const limitsAmong =
  (known: readonly Limit[]) =>
  (value: string, earlier: Limits = {}): Limits => {
    const [, name = '', most] = /^([\w-]+)=(\d*\.?\d+)$/.exec(value) ?? [];
    const limit = known.find((candidate) => candidate.toLowerCase() === name.replaceAll('-', '').toLowerCase());
    if (!limit) throw new InvalidArgumentError(`It must be NAME=NUMBER, with one of ${known.join(', ')}.`);
    return { ...earlier, [limit]: Number(most) };
  };

const AGE_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** An age, or a date with or without a time, in the local zone. */
export function pointInTime(value: string): number {
  const [, amount, unit = ''] = /^(\d+)([mhdw])$/i.exec(value) ?? [];
  if (amount) return Date.now() - Number(amount) * (AGE_MS[unit.toLowerCase()] ?? 0);
  const at = /^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value.length === 10 ? `${value}T00:00` : value) : Number.NaN;
  if (Number.isNaN(at))
    throw new InvalidArgumentError('It must be a date such as 2026-03-14, or an age such as 7d or 12h.');
  return at;
}
