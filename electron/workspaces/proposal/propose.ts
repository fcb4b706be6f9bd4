import { realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import type { Proposal } from '../../../shared/contract/worktrees/schemas';
import { omitUndefined } from '../../../shared/util/objects';
import type { Git } from '../../git/run';
import { ignoredEnvFiles } from './env-files';
import { KINDS, makeCommands } from './kinds';
import {
  type Commands,
  committedFolder,
  type FindTool,
  type Folder,
  type ProjectKind,
  plainFolder,
  subfolder,
} from './project';

/** More than this many in subfolders are a collection, such as exercises, and no one set-up suits them. */
const MAX_INNER_PROJECTS = 6;
const MAX_DEPTH = 2;
/** Projects in these folders are not the repository's own work. */
const NOT_OWN =
  /(^|\/)([._][^/]*|.*(example|sample|demo|fixture|template|bench|playground|fuzz)[^/]*|tests?|testdata|e2e|spec|docs?|website|scripts|tools|vendor|third[-_]party|deps|node_modules|dist|build)(\/|$)/i;

type Line = 'setup' | 'check' | 'run';

interface Project extends Commands {
  /** Its folder. The workspace's own is `.`. */
  path: string;
}

/** The folders that have a project of this kind, without those that an outer one covers. */
async function foldersOf(kind: ProjectKind, root: Folder): Promise<Map<string, Folder>> {
  const withManifest = root.paths.filter((path) => kind.manifests.includes(posix.basename(path))).map(posix.dirname);
  const inner = [...new Set(withManifest)].filter((path) => !NOT_OWN.test(path) && path.split('/').length <= MAX_DEPTH);
  const found = new Map(withManifest.includes('.') ? [['.', root]] : []);
  for (const path of inner.sort()) {
    if (found.size > MAX_INNER_PROJECTS + 1) break;
    const folder = subfolder(root, path);
    const outer = found.get(posix.dirname(path)) ?? found.get('.');
    if (!outer || (await kind.isSeparate?.(folder, outer))) found.set(path, folder);
  }
  return found;
}

async function findProjects(root: Folder, findTool: FindTool): Promise<Project[]> {
  const projects: Project[] = [];
  for (const kind of KINDS)
    for (const [path, folder] of await foldersOf(kind, root))
      projects.push({ path, ...(await kind.commands(folder, findTool)) });
  const inner = projects.filter(({ path }) => path !== '.');
  return inner.length > MAX_INNER_PROJECTS ? projects.filter((project) => !inner.includes(project)) : projects;
}

/** The projects that give a line. A Makefile above projects in subfolders is taken to cover them all. */
function projectsFor(line: Line, projects: Project[], make: Project): Project[] {
  const giving = projects.filter((project) => project[line]);
  const top = giving.filter(({ path }) => path === '.');
  if (top.length === 0 && make[line]) return [make];
  return line === 'run' ? [...top, ...giving].slice(0, 1) : giving;
}

function inFolder(path: string, command = ''): string {
  return path === '.' ? command : `(cd ${quote([path.startsWith('-') ? `./${path}` : path])} && ${command})`;
}

/** Set-up commands that suit the folder of `git`, which must be trusted. Nothing of the repository's is run. */
export async function proposeSetup(git: Git): Promise<Proposal | undefined> {
  const findTool: FindTool = (name) =>
    which(name, { path: git.env.PATH ?? '' })
      .then((path) => realpath(path))
      .catch(() => undefined);
  const [committed, copy] = await Promise.all([
    committedFolder(git).catch(() => undefined),
    ignoredEnvFiles(git).catch(() => []),
  ]);
  const root = committed ?? (await plainFolder(git.cwd));
  const projects = await findProjects(root, findTool);
  const make = { path: '.', ...(await makeCommands(root)) };
  const tools = new Set<string>();
  const commandFor = (line: Line): string | undefined => {
    const giving = projectsFor(line, projects, make);
    for (const tool of giving.flatMap((project) => project.tools)) tools.add(tool);
    return giving.map((project) => inFolder(project.path, project[line])).join(' && ') || undefined;
  };
  const file = omitUndefined({ copy, setup: commandFor('setup'), run: commandFor('run'), check: commandFor('check') });
  if (copy.length === 0 && tools.size === 0) return undefined;
  const missing = await Promise.all([...tools].map(async (tool) => ((await findTool(tool)) ? [] : [tool])));
  return { file, missingTools: missing.flat() };
}
