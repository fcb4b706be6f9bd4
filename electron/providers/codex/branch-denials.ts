// What the agent's own branch denies holds too, since the user's checkout may be on another. The agent can write those
// files, so Codex never sees them: their denials are read here and written anew.
import { join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import type { UsersProject } from '../../sandbox/users-project';
import { MAX_DENIALS, readBranchFile } from '../kit/branch-files';
import { isTable, mergeTables, type Table } from '../kit/tables';
import { deniedFiles } from './deny-rules';
import { permissionsSchema } from './user-config';

const MAX_FILES = 100;
/** Starlark's comments, strings, names and signs. An open string takes the rest of its line. */
const TOKEN = /#.*|"""[\s\S]*?(?:"""|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\w+|\S/g;
const PLAIN_TEXT = /^[^\p{Cc}\p{Cs}]{1,500}$/u;
/** A path or a pattern that Codex accepts. */
const PLAIN_PATH = /^(?!.*(\.\.|\*\*\*))([^\p{Cc}\p{Cs}[\]{}\\]|\[\w+\]){1,500}$/u;

const isText = (value: unknown): value is string => typeof value === 'string' && PLAIN_TEXT.test(value);
const isListOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.length > 0 && value.every(isItem);

const asJson = (token: string): string =>
  token.startsWith("'")
    ? `"${token.slice(1, -1).replace(/\\.|"/g, (sign) => ({ '"': '\\"', "\\'": "'" })[sign] ?? sign)}"`
    : token;

/** The arguments of one call, by name or by place. One that is not a literal is undefined. */
function argumentsOf(tokens: string[]): Table {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if ('(['.includes(token)) depth++;
    if (')]'.includes(token) && --depth === 0) break;
    if (token === ',' && depth === 1) parts.push([]);
    else if (token !== '(' || depth > 1) parts.at(-1)?.push(token);
  }
  const entries = parts.map((part, index) => {
    const [name, value] = part[1] === '=' ? [part[0], part.slice(2)] : [['pattern', 'decision'][index], part];
    const words = value.filter((token, at) => token !== ',' || value[at + 1] !== ']');
    return [name, parseJson(words.map(asJson).join(''))];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The calls of `prefix_rule` in a rules file that forbid a prefix which is written out. */
export function forbiddenRules(text: string): string[] {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !token.startsWith('#'));
  const starts = tokens.flatMap((token, at) => (token === 'prefix_rule' ? at + 1 : [])).slice(0, MAX_DENIALS);
  return starts.flatMap((start, index) => {
    const { pattern, decision, justification } = argumentsOf(tokens.slice(start, starts[index + 1]));
    if (decision !== 'forbidden' || !isListOf(pattern, (word) => isText(word) || isListOf(word, isText))) return [];
    const why =
      isText(justification) && justification.trim() ? `, justification = ${JSON.stringify(justification)}` : '';
    return `prefix_rule(pattern = ${JSON.stringify(pattern)}, decision = "forbidden"${why})\n`;
  });
}

/** The text of a rules file. */
export function branchRules(project: UsersProject): string {
  const paths = project.folders
    .map((folder) => join(folder, '.codex', 'rules'))
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .filter((path) => path.endsWith('.rules') && !project.isUsers(path))
    .slice(0, MAX_FILES);
  return paths
    .flatMap((path) => readBranchFile(project, path, forbiddenRules) ?? [])
    .slice(0, MAX_DENIALS)
    .join('');
}

function deniedPaths(config: Table, cwd: string): string[] {
  return Object.entries(deniedFiles(permissionsSchema.parse(config))).flatMap(([key, entry]) => {
    const isInProject = /^:(workspace|project)_roots$/.test(key);
    if (!isInProject && !(PLAIN_PATH.test(key) && /^~?\//.test(key))) return [];
    const names = (isTable(entry) ? Object.keys(entry) : ['.']).filter((name) => PLAIN_PATH.test(name));
    return names.map((name) => join(isInProject ? cwd : key, name));
  });
}

/** The paths that only the branch's permission profile denies, as entries of a profile. `users` is the user's own config. */
export async function branchPaths(project: UsersProject, users: Table): Promise<Record<string, string>> {
  const toml = await import('smol-toml');
  const layers = project.folders.map(
    (folder): Table => readBranchFile(project, join(folder, '.codex', 'config.toml'), toml.parse) ?? {},
  );
  const known = new Set(deniedPaths(users, project.cwd));
  const paths = deniedPaths(layers.reduce(mergeTables, users), project.cwd).filter((path) => !known.has(path));
  return Object.fromEntries(paths.slice(0, MAX_DENIALS).map((path) => [path, 'deny']));
}
