import { z } from 'zod';
import type { Commands, Folder, ProjectKind } from './project';

const MAX_TESTS_READ = 3;
const TEST_FILE = /(^|\/)(tests?|test_\w+|\w+_test)\.py$/;
const REQUIREMENTS = /^(requirements([-_./](dev|tests?|base))?|(dev|tests?)[-_]requirements)\.txt$/;
/** The usual names of the extra or the group that tests need, the narrowest first. */
const TEST_GROUPS = ['test', 'tests', 'testing', 'dev'];
/** The folder ignores itself, so that it is no change of the agent's whatever the repository ignores. */
const MAKE_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore";

const table = z.record(z.string(), z.unknown()).catch({});
const pyprojectSchema = z.object({
  project: z
    .object({
      dependencies: z.array(z.unknown()).catch([]),
      dynamic: z.array(z.string()).catch([]),
      'optional-dependencies': table,
    })
    .optional()
    .catch(undefined),
  'dependency-groups': table,
  tool: table,
});
type Pyproject = z.infer<typeof pyprojectSchema>;

interface Environment {
  setup?: string;
  /** The command that starts its interpreter. */
  python: string;
  /** The command that starts pytest in it. */
  pytest?: string;
  tool: string;
}

async function readPyproject(folder: Folder): Promise<Pyproject> {
  const { parse } = await import('smol-toml');
  const text = await folder.read('pyproject.toml');
  return pyprojectSchema.parse(await Promise.try(() => parse(text)).catch(() => ({})));
}

const testGroupIn = (groups: object = {}): string | undefined => TEST_GROUPS.find((name) => name in groups);

/** pytest also runs unittest's tests, but it must be installed, so it is chosen only where the project uses it. */
async function usesPytest(folder: Folder, tests: string[]): Promise<boolean> {
  if (folder.paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path))) return true;
  const settings = [
    'pyproject.toml',
    'setup.cfg',
    'Pipfile',
    ...folder.paths.filter((path) => REQUIREMENTS.test(path)),
  ];
  if ((await Promise.all(settings.map(folder.read))).some((text) => /\bpytest\b/.test(text))) return true;
  const samples = await Promise.all(tests.slice(0, MAX_TESTS_READ).map(folder.read));
  return samples.some((text) => /^(import pytest|from pytest|(async )?def test_)/m.test(text));
}

function managedEnvironment(folder: Folder, { project, tool }: Pyproject): Environment | undefined {
  const through = (name: string, install: string): Environment => ({
    setup: `${name} ${install}`,
    python: `${name} run python`,
    pytest: `${name} run pytest`,
    tool: name,
  });
  const extra = testGroupIn(project?.['optional-dependencies']);
  // By default uv hard-links from its cache, so an edit in one worktree would change every other.
  if (folder.has('uv.lock')) return through('uv', `sync --locked --link-mode=copy${extra ? ` --extra ${extra}` : ''}`);
  if (folder.has('poetry.lock') || 'poetry' in tool) return through('poetry', 'install');
  if (folder.has('pdm.lock')) return through('pdm', 'sync');
  if (folder.has('Pipfile.lock')) return through('pipenv', 'sync --dev');
  return folder.has('Pipfile') ? through('pipenv', 'install --dev') : undefined;
}

/** A project that depends on nothing needs no virtualenv. */
async function pipEnvironment(folder: Folder, pyproject: Pyproject, needsPytest: boolean): Promise<Environment> {
  const { project } = pyproject;
  const extra = testGroupIn(project?.['optional-dependencies']);
  const group = testGroupIn(pyproject['dependency-groups']);
  const setupText = (await Promise.all(['setup.py', 'setup.cfg'].map(folder.read))).join('\n');
  const isPackage = project !== undefined || folder.has('setup.py');
  const hasDependencies =
    Boolean(project?.dependencies.length || project?.dynamic.includes('dependencies') || extra) ||
    /install_requires\s*=(?!\s*\[\s*\])/.test(setupText);
  const wanted = [
    ...folder.paths.flatMap((path) => (REQUIREMENTS.test(path) ? `-r ${path}` : [])),
    ...(group ? [`--group ${group}`] : []),
    ...(needsPytest ? ['pytest'] : []),
  ];
  if (wanted.length === 0 && !hasDependencies) {
    const hasSourceFolder = folder.paths.some((path) => /^src\/.*\.py$/.test(path));
    return { python: `${hasSourceFolder ? 'PYTHONPATH=src ' : ''}python3`, tool: 'python3' };
  }
  if (isPackage) wanted.unshift(extra ? `-e '.[${extra}]'` : '-e .');
  // The pip that comes with most Pythons knows no groups.
  const upgrade = group ? ['.venv/bin/pip install --upgrade pip'] : [];
  const setup = [MAKE_VENV, ...upgrade, `.venv/bin/pip install ${wanted.join(' ')}`].join(' && ');
  return { setup, python: '.venv/bin/python', tool: 'python3' };
}

/** By itself unittest looks only in the top folder and in packages. */
function unittestArguments(folder: Folder, tests: string[]): string {
  const start = ['tests', 'test'].find((name) => tests.some((path) => path.startsWith(`${name}/`)));
  const pattern = tests.every((path) => path.endsWith('_test.py')) ? " -p '*_test.py'" : '';
  return `discover${start && !folder.has(`${start}/__init__.py`) ? ` -s ${start}` : ''}${pattern}`;
}

async function commands(folder: Folder): Promise<Commands> {
  const pyproject = await readPyproject(folder);
  const tests = folder.paths.filter((path) => TEST_FILE.test(path));
  const needsPytest = await usesPytest(folder, tests);
  const environment = managedEnvironment(folder, pyproject) ?? (await pipEnvironment(folder, pyproject, needsPytest));
  const { setup, python, pytest = `${python} -m pytest`, tool } = environment;
  const isDjango = folder.has('manage.py');
  const unittest = isDjango ? `${python} manage.py test` : `${python} -m unittest ${unittestArguments(folder, tests)}`;
  return {
    setup,
    check: needsPytest ? pytest : tests[0] && unittest,
    run: isDjango ? `${python} manage.py runserver $PORT` : undefined,
    tools: [tool],
  };
}

export const python: ProjectKind = {
  manifests: ['pyproject.toml', 'setup.py', 'requirements.txt', 'Pipfile', 'uv.lock', 'poetry.lock'],
  commands,
};
