// The sandboxed launch of an ACP agent that has no settings with which Muster could keep it from its agent's code.
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { namesIn } from '../../platform/file-tail';
import { isInside, statOfTarget } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { homeOf } from '../../sandbox/plan';
import type { Command } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { addGates, REAL_SHELLS } from './gate';
import { type Closed, closedIn, isLogin, leadsTo } from './login-paths';
import { ownNames } from './sandbox';

const ENV_FILES = ['.env', '.env.local'];
/** Such as `NAME.json` or `.NAMErc`. */
const SETTINGS_FILE = /^\.?([a-z\d]+?)(rc|(\.conf(ig)?)?\.(jsonc?|toml|ya?ml))$/;
const STAND_IN = '# The sandbox keeps this file from your file tools. Read and change it with a command.\n';

type Launch = Omit<Command, 'cwd'>;

/** What Muster knows of an agent. For one that the user added that is only its `id`. */
export interface KnownAgent {
  id: string;
  /** It runs on Node, where the guard is enough, and its file tools stay in its folders. */
  isNode?: boolean;
  /** Those that the user has set win. */
  sandboxVariables?(env: Environment, project: UsersProject): Environment;
}

interface Confined {
  launch: Launch;
  /** The folder of the gates' `STAGES`. */
  stages: string;
  closed: Closed;
}

/**
 * A launcher finds packages from the folder that it starts in, and a CLI its `.env`. So they start in the user's checkout,
 * or in a folder with nothing to load. ACP gives the session its folder afterwards.
 */
function startFolder(project: UsersProject, args: string[]): string {
  const users = project.usersPath(project.cwd);
  // They also look in the folders above, and the agent can write to /tmp.
  const start = project.isUsers(users) && !isInside('/tmp', users) ? users : REAL_SHELLS;
  const isOnlyAgents = (path: string): boolean =>
    existsSync(path) && !(start === users && existsSync(project.usersPath(path)));
  // npx would look for such a program in its registry, where the name may be a stranger's.
  const changeable = args.flatMap((arg) =>
    isAbsolute(arg)
      ? [arg].filter((path) => project.isAgents(path))
      : project.folders.map((folder) => join(folder, 'node_modules/.bin', basename(arg))).filter(isOnlyAgents),
  );
  const program = changeable.find((path) => statOfTarget(path)?.isFile());
  if (program)
    throw new MusterError(
      'launch-failed',
      `The agent could change ${program}, which would run with its login. Install it outside the agent's folder.`,
    );
  return start;
}

/** Covers the files of settings that the agent has changed, and refuses a link to the login. An unknown CLI may load either. */
function checkFolders(sandbox: Sandbox, project: UsersProject, closed: Closed, names: string[]): void {
  const isLoaded = (name: string): boolean =>
    ENV_FILES.includes(name) || names.includes(SETTINGS_FILE.exec(name)?.[1] ?? '');
  const covered = new Set<string>();
  for (const path of project.folders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))) {
    const real = leadsTo(path, closed);
    const isSettings = isLoaded(basename(path)) && (isInside('/tmp', real) || project.isAgents(real));
    if (real !== path && (isLogin(real, closed) || (isSettings && !isInside(project.root, real))))
      throw new MusterError(
        'launch-failed',
        `${path} is a link to ${real}, which the sandbox cannot keep from the agent's CLI. Remove the link.`,
      );
    if (!isSettings || covered.has(real) || !lstatSync(real, { throwIfNoEntry: false })?.isFile()) continue;
    const users = project.isUsers(project.usersPath(path)) ? project.read(project.usersPath(path)) : undefined;
    if (users && project.read(real)?.equals(users)) continue;
    covered.add(real);
    const [kept = '', cover = ''] = ['', users ?? (/\.jsonc?$/.test(path) ? '{}' : STAND_IN)].map((text) => {
      const file = join(sandbox.shownFolder('covered'), randomUUID());
      writeFileSync(file, text);
      return file;
    });
    sandbox.show({ from: real, to: kept });
    sandbox.show({ from: cover, to: real });
    sandbox.commandLimits.uncovered.push({ from: kept, to: real, cover });
  }
}

export function confine(
  sandbox: Sandbox,
  project: UsersProject,
  { file, args, env }: Launch,
  { id, isNode, sandboxVariables }: KnownAgent,
): Confined {
  const closed = closedIn(sandbox, homeOf(env));
  const start = startFolder(project, args);
  const stages = sandbox.shownFolder('acp');
  const standIn = { path: join(stages, 'env'), names: ENV_FILES };
  writeFileSync(standIn.path, STAND_IN);
  const names = ownNames([id, file], args);
  if (!isNode) checkFolders(sandbox, project, closed, names);
  const path = isNode ? [] : (sandbox.outsideEnvironment(env).PATH?.split(delimiter) ?? []);
  addGates(sandbox, env, { stages, start, cwd: project.cwd, standIn, path, ownNames: names });
  const launch = {
    file: '/bin/bash',
    args: ['-p', '-c', 'cd "$1" && shift && exec "$@"', 'muster', start, file, ...args],
    env: { ...sandboxVariables?.(env, project), ...env, SHELL: sandbox.scripts.usersShell },
  };
  return { launch, stages, closed };
}
