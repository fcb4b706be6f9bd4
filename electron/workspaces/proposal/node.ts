import { z } from 'zod';
import { parseJson } from '../../platform/lines';
import type { Commands, FindTool, Folder, ProjectKind } from './project';

const MAX_MEMBERS_READ = 20;

const table = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(''),
});
type Manifest = z.infer<typeof manifestSchema>;

interface Manager {
  program: string;
  /** The npm package that has the program. */
  package: string;
  lockfiles: string[];
  /** The arguments that install what the lockfile says. */
  locked: string;
  /** The arguments that install where the repository has no lockfile, and write none if they can. */
  unlocked: string;
  /** The arguments that test every member of a monorepo. */
  testAll: string;
}

/** By default pnpm and bun hard-link from their store, so an edit in one worktree would change every other. */
const MANAGERS = {
  pnpm: {
    program: 'pnpm',
    package: 'pnpm',
    lockfiles: ['pnpm-lock.yaml'],
    locked: 'install --frozen-lockfile --package-import-method=copy',
    unlocked: 'install --no-lockfile --package-import-method=copy',
    testAll: '--recursive run test',
  },
  yarn: {
    program: 'yarn',
    package: 'yarn',
    lockfiles: ['yarn.lock'],
    locked: 'install --frozen-lockfile',
    unlocked: 'install --no-lockfile',
    testAll: 'workspaces run test',
  },
  berry: {
    program: 'yarn',
    package: '@yarnpkg/cli-dist',
    lockfiles: ['yarn.lock'],
    locked: 'install --immutable',
    unlocked: 'install --no-immutable',
    testAll: 'workspaces foreach --all run test',
  },
  bun: {
    program: 'bun',
    package: 'bun',
    lockfiles: ['bun.lock', 'bun.lockb'],
    locked: 'install --frozen-lockfile --backend=copyfile',
    unlocked: 'install --no-save --backend=copyfile',
    testAll: "run --filter '*' test",
  },
  npm: {
    program: 'npm',
    package: 'npm',
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    locked: 'ci',
    unlocked: 'install --no-package-lock',
    testAll: 'run test --workspaces --if-present',
  },
} satisfies Record<string, Manager>;

const ALL: Manager[] = Object.values(MANAGERS);

async function readManifest(folder: Folder, path = 'package.json'): Promise<Manifest> {
  return manifestSchema.safeParse(parseJson(await folder.read(path))).data ?? manifestSchema.parse({});
}

const isMonorepo = (folder: Folder, { workspaces }: Manifest): boolean =>
  Boolean(workspaces) || folder.has('pnpm-workspace.yaml');

const hasLockfile = (folder: Folder, { lockfiles }: Manager): boolean => lockfiles.some(folder.has);

/** `npm init` writes a test script that only fails. */
const hasScript = ({ scripts }: Manifest, name: string): boolean =>
  typeof scripts[name] === 'string' && scripts[name].trim() !== '' && !/no tests? specified/i.test(scripts[name]);

/** The `packageManager` field wins over a lockfile, which another tool may have left behind. */
async function findManager(folder: Folder, manifest: Manifest): Promise<{ manager: Manager; version?: string }> {
  const [, name, version] = /^(\w+)@(\d+\.\d+\.\d+(?:-[\w.]+)?)/.exec(manifest.packageManager) ?? [];
  const named = ALL.find(({ program }) => program === name);
  if (named === MANAGERS.yarn && !version?.startsWith('1.')) return { manager: MANAGERS.berry, version };
  if (named) return { manager: named, version };
  const locked = ALL.find((manager) => hasLockfile(folder, manager));
  if (locked === MANAGERS.yarn && /^__metadata:/m.test(await folder.read('yarn.lock')))
    return { manager: MANAGERS.berry };
  if (locked) return { manager: locked };
  if (folder.has('pnpm-workspace.yaml')) return { manager: MANAGERS.pnpm };
  return { manager: folder.has('.yarnrc.yml') ? MANAGERS.berry : MANAGERS.npm };
}

/** Yarn 1 refuses a project of a later Yarn, unless the project has its own copy of that. */
async function isInstalled(manager: Manager, folder: Folder, findTool: FindTool): Promise<boolean> {
  const path = await findTool(manager.program);
  if (!path || manager !== MANAGERS.berry) return path !== undefined;
  return path.includes('corepack') || /^yarnPath:/m.test(await folder.read('.yarnrc.yml'));
}

async function hasTestedMember(folder: Folder): Promise<boolean> {
  const members = folder.paths.filter((path) => /^([^/]+\/){1,2}package\.json$/.test(path));
  for (const path of members.slice(0, MAX_MEMBERS_READ))
    if (hasScript(await readManifest(folder, path), 'test')) return true;
  return false;
}

async function testArguments(folder: Folder, manifest: Manifest, manager: Manager): Promise<string | undefined> {
  if (hasScript(manifest, 'test')) return 'run test';
  if (isMonorepo(folder, manifest) && (await hasTestedMember(folder))) return manager.testAll;
  if (manager === MANAGERS.bun && folder.paths.some((path) => /[._](test|spec)\.[jt]sx?$/.test(path))) return 'test';
  return undefined;
}

async function commands(folder: Folder, findTool: FindTool): Promise<Commands> {
  const manifest = await readManifest(folder);
  const { manager, version } = await findManager(folder, manifest);
  const needsNpx = version && manager !== MANAGERS.npm && !(await isInstalled(manager, folder, findTool));
  const program = needsNpx ? `npx --yes ${manager.package}@${version}` : manager.program;
  const { dependencies, devDependencies, optionalDependencies } = manifest;
  const hasDependencies = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).length > 0;
  const unlocked = hasDependencies || isMonorepo(folder, manifest) ? manager.unlocked : undefined;
  const install = hasLockfile(folder, manager) ? manager.locked : unlocked;
  const test = await testArguments(folder, manifest, manager);
  const server = ['dev', 'start', 'serve'].find((name) => hasScript(manifest, name));
  return {
    setup: install && `${program} ${install}`,
    check: test && `${program} ${test}`,
    run: server && `${program} run ${server}`,
    tools: [needsNpx ? 'npx' : manager.program],
  };
}

export const node: ProjectKind = {
  manifests: ['package.json', ...ALL.flatMap(({ lockfiles }) => lockfiles)],
  commands,
  isSeparate: async (inner, outer) =>
    ALL.some((manager) => hasLockfile(inner, manager)) || !isMonorepo(outer, await readManifest(outer)),
};
