import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import which from 'which';
import { z } from 'zod';
import { neverAsks } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { tokenSchema } from '../../../shared/contract/fields';
import { parse } from '../../../shared/contract/parse';
import type { Probe, ProviderInfo } from '../../../shared/contract/providers/schemas';
import { excerpt } from '../../../shared/util/text';
import { type Captured, capture, type Environment } from '../../platform/spawn';

const VERSION = /\d+\.\d+\.\d+/;
const PROBE_TIMEOUT_MS = 20_000;

export type RunCli = (
  args: string[],
  options?: { input: string; isComplete(stdout: string): boolean },
) => Promise<Captured>;

interface Cli {
  label: string;
  command: string;
  installCommand: string;
  signInCommand: string;
  query(run: RunCli): Promise<{ isSignedIn: boolean } & Pick<Probe, 'models' | 'commands'>>;
}

export function notFound(label: string, command: string, installCommand?: string): Probe {
  const advice = isAbsolute(command)
    ? { text: `${label} is set to ${command}, which is not a program; change that in Settings.` }
    : {
        text: `${label} is not installed: there is no \`${command}\` on your login shell's PATH.`,
        command: installCommand,
      };
  return { state: 'missing', models: [], advice };
}

/** Finds a CLI on the login shell's PATH and asks it about itself, away from any workspace. */
export async function probeCli(cli: Cli, env: Environment, command = cli.command): Promise<Probe> {
  const { label, installCommand, signInCommand } = cli;
  const path = await which(command, { path: env.PATH, nothrow: true });
  if (!path) return notFound(label, command, installCommand);
  const run: RunCli = (args, options) =>
    capture(path, args, { env, cwd: env.HOME ?? homedir(), timeoutMs: PROBE_TIMEOUT_MS, ...options });
  const printed = await run(['--version']);
  const version = printed.code === 0 ? VERSION.exec(printed.stdout)?.[0] : undefined;
  if (!version) {
    const cause = printed.timedOut
      ? 'it did not answer'
      : excerpt(printed.stderr || printed.stdout) || 'it printed no version';
    return {
      state: 'broken',
      path,
      models: [],
      advice: { text: `${path} does not run: ${cause}.`, command: installCommand },
    };
  }
  const { isSignedIn, ...offers } = await cli.query(run);
  if (isSignedIn) return { state: 'ready', path, version, ...offers };
  return {
    state: 'signed-out',
    path,
    version,
    ...offers,
    advice: { text: `${label} is not signed in.`, command: signInCommand },
  };
}

export async function versionOf(path: string, env: Environment): Promise<string | undefined> {
  const { stdout } = await capture(path, ['--version'], {
    env,
    cwd: env.HOME ?? homedir(),
    timeoutMs: PROBE_TIMEOUT_MS,
  });
  return VERSION.exec(stdout)?.[0];
}

export function isAtLeast(version: string | undefined, minimum: string): boolean {
  return (version ?? '0').localeCompare(minimum, 'en', { numeric: true }) >= 0;
}

/** Checks `options` against what the provider declares. A mode that never asks leaves no permission for an option to set. */
export function checkOptions({ label, modes, options: fields }: ProviderInfo, { options, mode }: Settings): void {
  if (modes.length > 0 && !modes.includes(mode))
    throw new MusterError('invalid', `${label} has no mode ${mode}; choose one of ${modes.join(', ')}.`);
  const shape = fields.map(({ key, choices }) => [key, (choices ? z.enum(choices) : tokenSchema).optional()] as const);
  parse(z.object({ options: z.strictObject(Object.fromEntries(shape)) }), { options });
  const clash = fields.find(({ key, isPermission }) => isPermission && neverAsks(mode) && key in options);
  if (clash)
    throw new MusterError(
      'invalid',
      `${mode === 'full' ? 'Full access' : 'The sandbox mode'} cannot be combined with the option ${clash.key}.`,
    );
}

/** Whether an argument is this flag, in any spelling: `--flag`, `--flag=value`, `-f` or `-fvalue`. */
export function isFlag(argument: string, flag: string): boolean {
  return flag.startsWith('--') ? argument.split('=', 1)[0] === flag : argument.startsWith(flag);
}

/** Takes flags that have a value out of a list of arguments. */
export function takeFlags(args: string[], flags: string[]): { taken: [flag: string, value: string][]; rest: string[] } {
  const taken: [string, string][] = [];
  const rest: string[] = [];
  const remaining = args.values();
  for (const argument of remaining) {
    const flag = flags.find((candidate) => isFlag(argument, candidate));
    if (!flag) rest.push(argument);
    else
      taken.push([
        flag,
        argument === flag ? (remaining.next().value ?? '') : argument.slice(flag.length).replace(/^=/, ''),
      ]);
  }
  return { taken, rest };
}

export function refuseArgument(argument: string, subject: 'session' | 'permissions'): never {
  throw new MusterError(
    'invalid',
    `The extra argument ${argument} is refused, because Muster sets the ${subject} itself.`,
  );
}

export function checkArguments(args: string[], reserved: Record<'session' | 'permissions', string>): void {
  for (const subject of ['session', 'permissions'] as const) {
    const flag = reserved[subject]
      .split(/\s+/)
      .find((candidate) => args.some((argument) => isFlag(argument, candidate)));
    if (flag) refuseArgument(flag, subject);
  }
}
