// The `sandbox` key of a set-up: what the workspace allows its sandboxes.
import { z } from 'zod';
import { MusterError } from '../../shared/contract/errors';
import type { Allowances } from '../../shared/contract/sandbox/schemas';
import { socketFolder } from '../platform/paths';
import { isInside, realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import { fields, listOf } from '../platform/yaml';
import { isLoopback, withHome } from '../sandbox/plan';

const MAX_RANGE = 100;
const EXAMPLE = 'must list what it allows, such as "docker: true" or "ports: [5432]"';

/** One item of a list. `read` returns undefined for a text that it cannot take. */
function item<Value>(read: (text: string) => Value | undefined, expected: string): z.ZodType<Value> {
  return z.string(`must have ${expected}`).transform((text, context) => {
    const value = read(text.trim());
    if (value === undefined) context.addIssue({ code: 'custom', message: `must have ${expected}, not "${text}"` });
    return value as Value;
  });
}

/** A pasted address counts as its host, and `.name` as `*.name`. */
export function readHost(text: string): string | undefined {
  const [, wildcard, address] = /^(?:[a-z]+:\/\/)?(\*?\.)?([^\s*@/]+)(?:\/\S*)?$/i.exec(text) ?? [];
  const [, port] = /:(\d+)$/.exec(address ?? '') ?? [];
  const name = URL.parse(`http://${address ?? ''}`)?.hostname.replace(/\.$/, '');
  if (!name || !/^([\w-]+(\.[\w-]+)*|\[.+\])$/.test(name) || /^\d+$/.test(address ?? '')) return undefined;
  if (wildcard ? !name.includes('.') : isLoopback(name) && !port) return undefined;
  return `${wildcard ? '*.' : ''}${name}${port ? `:${Number(port)}` : ''}`;
}

function readPorts(text: string): number[] | undefined {
  const [, from, to = from] = /^(?:(?:localhost|127\.0\.0\.1)?:)?(\d+)(?: *[-–] *(\d+))?$/i.exec(text) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (!(first >= 1 && first <= last && last <= 65_535 && last - first < MAX_RANGE)) return undefined;
  return Array.from({ length: last - first + 1 }, (_, by) => first + by);
}

function readPath(text: string): string | undefined {
  const path = text.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~').replace(/(?<=.)\/+(\*\*?)?$/, '');
  return /^(~$|~?\/)[^*?[\]$\p{Cc}]*$/u.test(path) ? path : undefined;
}

function readSwitch(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

/** Commas and spaces both separate words. */
const words = <Value>(each: z.ZodType<Value>): z.ZodType<Value[]> =>
  z.preprocess(
    (given) => (typeof given === 'string' ? given.replace(/ *([-–]) *(?=\d)/g, '$1').replace(/[ \t]+/g, ',') : given),
    listOf(each),
  );
const unique = <Value>(values: Value[]): Value[] => [...new Set(values)];
const paths = listOf(item(readPath, 'paths that start with / or ~/ and have no wildcard')).transform(unique);

const allowances = fields({
  hosts: words(item(readHost, 'names such as api.example.com or *.example.com (a local service goes in ports)'))
    .transform(unique)
    .default([]),
  ports: words(item(readPorts, `numbers from 1 to 65535, or ranges of at most ${MAX_RANGE}`))
    .transform((ranges) => unique(ranges.flat()))
    .default([]),
  read: paths.default([]),
  write: paths.default([]),
  env: words(item((text) => /^\$?([a-z_]\w*)$/i.exec(text)?.[1], 'only the names of variables'))
    .transform(unique)
    .default([]),
  docker: item(readSwitch, 'true or false').default(false),
});

/** A key that allows nothing counts as absent. */
export const sandboxKey: z.ZodType<Allowances | undefined> = z
  .custom((given) => typeof given === 'object' && !Array.isArray(given), EXAMPLE)
  .pipe(allowances)
  .transform((all) => (Object.values(all).flat().some(Boolean) ? all : undefined))
  .optional();

/** YAML takes `*.example.com` for an alias, so it is turned into `.example.com`. */
export const withoutBareWildcards = (yaml: string): string => yaml.replace(/(?<=[\s[,])\*(?=\.\w)/g, '');

/** Muster's data stays hidden inside a folder that is allowed, so only a path into it is refused. */
export function requireDataClosed({ read, write }: Allowances, home: string, env: Environment, where: string): void {
  const folders = [home, socketFolder(home)].map(realPathOf);
  const path = [...read, ...write].find((each) =>
    folders.some((folder) => isInside(folder, realPathOf(withHome(each, env)))),
  );
  if (path) throw new MusterError('invalid', `${where}: sandbox cannot allow ${path}, which is Muster's own data.`);
}
