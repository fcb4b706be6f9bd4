import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { MusterError } from '../../shared/contract/errors';
import { privateFolder } from '../platform/paths';
import { writeRuntimeJson } from '../platform/private-file';
import { isInside, realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import { AgentsPlaces } from './agents-places';
import type { SandboxPrograms } from './availability';
import { separateVariables, variablesForCli, withoutAgentsCode } from './cli-environment';
import { isLogOf, keyVariablesOf, proxyOf, readIfThere, withoutProxy } from './cli-needs';
import { type CommandLimits, NO_KEYS } from './command-shell';
import type { SandboxFolder } from './folder';
import { requireSupportedGit, withGitSettings, writableGitPaths } from './git/access';
import {
  homeOf,
  planFiles,
  planNetwork,
  requireOwnFolder,
  type SandboxPurpose,
  withHome,
  withVisiblePath,
} from './plan';
import { accessTo, type Command, type Policy, type Replacement, requirePlainPaths } from './policy';
import { cacheVariables, registrySettings, withoutCredentials, withoutMirrorLogins } from './registries';
import type { RunnerSpec } from './runner/messages';
import { SandboxScripts } from './scripts';
import { isModelKey, isServiceVariable, secretPaths } from './secrets';
import { coveredFolders, UsersProject } from './users-project';

/** What the runner itself needs, outside the sandbox. */
const FOR_RUNNER = /^(HOME|TMPDIR|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|MUSTER_AGENT_TOKEN|MUSTER_RUNTIME)$/i;
/** An agent's CLI may reach its model with these. */
const FOR_MODEL = /^AWS_/;
/** Secrets that a driver adds after the sandbox is planned. */
const SET_AT_LAUNCH = ['OPENCODE_SERVER_PASSWORD', 'OPENCODE_CONFIG_CONTENT', 'MUSTER_DECLINED_KEY'];

interface SandboxPlace {
  folder: SandboxFolder;
  entriesDir: string;
  programs: SandboxPrograms | undefined;
}

const filtered = (env: Environment, isKept: (name: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name)));

/** A planned sandbox, with its files written. It holds no process: `wrap` gives the command that makes one. */
export class Sandbox {
  readonly policy: Policy;
  /** What an agent's commands may not do, though its CLI may. */
  readonly commandLimits: CommandLimits;
  readonly scripts: SandboxScripts;
  /** Undefined for a job, and on macOS, where an agent's commands can read all that its CLI can. */
  readonly project: UsersProject | undefined;
  private readonly place: SandboxPlace;
  private readonly purpose: SandboxPurpose;
  private readonly keyVariables: string[];
  private readonly agents: AgentsPlaces;
  private readonly cliCaches: string[];

  constructor(place: SandboxPlace, given: SandboxPurpose) {
    const { folder, entriesDir } = place;
    requireOwnFolder(given.root, given.env);
    requireSupportedGit(given.git);
    for (const path of [folder.bin, folder.shown, folder.own, folder.events])
      rmSync(path, { recursive: true, force: true });
    for (const path of [folder.temp, folder.bin, folder.shown, folder.own, given.caches]) privateFolder(path);
    const { state = [], ownFolders = [], program = [] } = given.cli ?? {};
    for (const path of [...state, ...ownFolders]) mkdirSync(path, { recursive: true, mode: 0o700 });
    const hasLayers = !!given.cli && !!place.programs;
    // A CLI loads plugins and programs from its caches, so it does not share them with its commands.
    this.cliCaches = hasLayers ? [privateFolder(join(`${given.caches}-clis`, basename(program[0] ?? '')))] : [];
    const purpose = {
      ...given,
      writable: [...given.writable, folder.temp, folder.own, ...this.cliCaches],
      readable: [...given.readable, folder.bin, folder.shown],
    };
    this.place = place;
    this.purpose = purpose;
    this.keyVariables = [...given.keyVariables, ...(given.cli ? keyVariablesOf(given.cli) : [])];
    const files = planFiles(purpose, [
      ...program,
      dirname(process.execPath),
      ...[entriesDir, join(entriesDir, '../../node_modules')].map((path) => path.replace(/(?<=\.asar)\/.*/, '')),
    ]);
    if (!place.programs)
      requirePlainPaths('On macOS the sandbox', [...files.writable, ...files.hidden, ...files.readOnly]);
    const replacements = [
      ...this.showSettings(files.hidden),
      ...ownFolders.map((path) => ({ from: privateFolder(this.ownCopyOf(path)), to: realPathOf(path) })),
    ];
    this.policy = { files, network: planNetwork(purpose), replacements, git: purpose.git };
    this.commandLimits = this.limitsOfCommands();
    this.scripts = new SandboxScripts(folder.bin, place.programs?.bwrap, this.commandLimits, given.env);
    this.agents = new AgentsPlaces(files, this.commandLimits, given.cli?.project);
    this.project = given.cli && hasLayers ? new UsersProject(given.cli.project, this.agents) : undefined;
    if (this.project) this.keepApart(this.project);
    writeRuntimeJson(folder.policy, this.policy);
    writeRuntimeJson(folder.network, this.policy.network);
  }

  /** Where one of the CLI's `ownFolders` really is. */
  ownCopyOf(path: string): string {
    return this.place.programs ? join(this.place.folder.own, basename(path)) : path;
  }

  /** A folder that the sandbox can only read. */
  shownFolder(name: string): string {
    return privateFolder(join(this.place.folder.shown, name));
  }

  /** Call it before `wrap`. */
  show({ from, to }: Replacement): void {
    this.policy.replacements.push({ from, to: realPathOf(to) });
    writeRuntimeJson(this.place.folder.policy, this.policy);
  }

  /** Shows the CLI `forCli` in place of a folder, and its commands `forCommands` or the folder. Returns where the folder is kept. */
  cover(folder: string, forCli: string, forCommands?: string): string {
    const kept = this.shownFolder(join('covered', randomUUID()));
    this.show({ from: folder, to: kept });
    this.show({ from: forCli, to: folder });
    this.commandLimits.uncovered.push({ from: forCommands ?? kept, to: folder });
    return kept;
  }

  /** `to` may be a file in a copy that is shown already. */
  showText(to: string, text: string): void {
    const folder = this.shownFolder('settings');
    const from = isInside(folder, to) ? to : join(folder, randomUUID());
    writeFileSync(from, text);
    if (from !== to) this.show({ from, to });
  }

  /** What the guard in a CLI's process must know. `own` are the paths by which the CLI reads its own files. */
  get places(): Record<'writable' | 'readable' | 'readOnly' | 'own', string[]> & { scripts: string } {
    const { state = [], settings = [], logins = [] } = this.purpose.cli ?? {};
    const { readable, readOnly } = this.policy.files;
    const own = [...state, ...settings, ...logins];
    return { writable: this.agents.writable, readable, readOnly, own, scripts: this.place.folder.bin };
  }

  /** The variables of `env` that lead to the agent's code, without that. */
  safeVariables(env: Environment): Environment {
    return withoutAgentsCode(env, (path) => this.agents.has(path));
  }

  /** For a run of the CLI outside the sandbox. */
  outsideEnvironment(env: Environment): Environment {
    return { ...env, ...this.safeVariables(env) };
  }

  /** The variables that differ between the CLI and its commands, as the CLI has them. */
  cliVariables(env: Environment): Environment {
    return variablesForCli(this.commandLimits.restored, env);
  }

  wrap({ env, ...command }: Command, { servers }: Pick<RunnerSpec, 'servers'> = {}): Command {
    const { folder, entriesDir, programs } = this.place;
    const inside = this.environmentFor(env);
    const spec: RunnerSpec = {
      command: { ...command, env: { ...inside, ...this.cliVariables(inside) } },
      programs,
      servers,
    };
    const specPath = join(folder.path, `${randomUUID()}.json`);
    writeRuntimeJson(specPath, spec);
    const proxy = this.purpose.cli && proxyOf(this.purpose.cli);
    return {
      file: process.execPath,
      args: [join(entriesDir, 'sandbox.js'), specPath],
      cwd: folder.path,
      env: {
        ...filtered(env, (name) => FOR_RUNNER.test(name)),
        ...(proxy && { HTTP_PROXY: proxy, HTTPS_PROXY: proxy }),
        PATH: '/usr/bin:/bin',
        ELECTRON_RUN_AS_NODE: '1',
      },
    };
  }

  /** Gives the CLI its own variables, git and project folders, and its commands the agent's. */
  private keepApart(project: UsersProject): void {
    const { env, cli } = this.purpose;
    const [caches = ''] = this.cliCaches;
    const [program = ''] = cli?.program ?? [];
    if (this.agents.has(program))
      throw new MusterError(
        'launch-failed',
        `The agent could change ${program}, which holds its login. Install it outside the project, or use a worktree.`,
      );
    const forCommands = this.environmentFor(env);
    const { path, split } = separateVariables(forCommands, {
      safe: this.safeVariables(forCommands),
      caches,
      temp: privateFolder(join(this.place.folder.own, 'bun')),
      programs: join(this.place.folder.bin, 'programs'),
    });
    this.commandLimits.restored.push(...split);
    for (const { path, users } of cli?.isProjectCovered ? coveredFolders(project, cli) : [])
      this.cover(path, users ?? this.shownFolder('empty'));
    // The agent can write git's config, and with it name programs for git to run.
    const git = which.sync('git', { path, nothrow: true });
    if (git)
      this.scripts.write('programs/git', `#!/bin/sh\nexec ${quote([this.scripts.helper(), NO_KEYS, git])} "$@"\n`);
  }

  private isCredential(name: string): boolean {
    const isSecret = isModelKey(name) || this.keyVariables.includes(name) || isServiceVariable(name);
    return isSecret && !this.purpose.allowances.env.includes(name);
  }

  private environmentFor(env: Environment): Environment {
    const { caches, cli } = this.purpose;
    const isForCli = (name: string): boolean => !!cli && (FOR_MODEL.test(name) || !isServiceVariable(name));
    return {
      ...withoutMirrorLogins(filtered(env, (name) => !this.isCredential(name) || isForCli(name))),
      ...cacheVariables(caches, env),
      PATH: withVisiblePath(this.policy.files, env.PATH),
      GIT_CONFIG_PARAMETERS: withGitSettings(env.GIT_CONFIG_PARAMETERS),
      TMPDIR: process.platform === 'linux' ? '/tmp' : this.place.folder.temp,
      MUSTER_SANDBOX: env.MUSTER_HOME ?? '',
    };
  }

  /** No mount covers a path that is missing at the launch, and one on a file ends when the file is replaced. */
  private secretsThatMayAppear(): string[] {
    const { files, replacements } = this.policy;
    const shown = [...files.readable, ...files.writable, ...replacements.map(({ to }) => to)];
    const { env, hidden } = this.purpose;
    const secrets = new Set([...secretPaths(homeOf(env), env), ...hidden].map(realPathOf));
    const isMissingOrFile = (path: string): boolean => !existsSync(path) || statSync(path).isFile();
    return files.hidden.filter(
      (path) =>
        secrets.has(path) &&
        accessTo(files, dirname(path)) === 'read' &&
        !shown.some((other) => isInside(path, other)) &&
        isMissingOrFile(path),
    );
  }

  private limitsOfCommands(): CommandLimits {
    const { cli, env, allowances } = this.purpose;
    const names = new Set([...Object.keys(env), ...this.keyVariables, ...SET_AT_LAUNCH]);
    const allowed = allowances.read.map((path) => realPathOf(withHome(path, env)));
    const readOnly = cli ? [...cli.state, this.place.folder.own, ...this.cliCaches].map(realPathOf) : [];
    const { files, git } = this.policy;
    const logs = allowances.write
      .map((path) => realPathOf(withHome(path, env)))
      .filter((path) => existsSync(path) && cli && isLogOf(cli, path));
    return {
      writable: [...files.writable.filter((path) => !readOnly.includes(path)), ...writableGitPaths(git), '/tmp'],
      readOnly,
      hidden: [...(cli?.logins ?? []), join(this.place.folder.shown, 'settings'), ...this.secretsThatMayAppear()]
        .map(realPathOf)
        .filter((path) => !allowed.includes(path)),
      variables: [...names].filter((name) => this.isCredential(name) || SET_AT_LAUNCH.includes(name)),
      restored: [],
      uncovered: logs.map((path) => ({ from: path, to: path })),
    };
  }

  /** The user's settings as the sandbox sees them: a registry's without credentials, and a CLI's without its proxy. */
  private showSettings(hidden: string[]): Replacement[] {
    const { env, cli } = this.purpose;
    const isInHiddenFolder = (path: string): boolean =>
      hidden.some((folder) => folder !== path && isInside(folder, path) && !isInside(folder, homeOf(env)));
    const registries = [...new Set(registrySettings(homeOf(env), env).map(realPathOf))]
      .filter((path) => hidden.includes(path) && existsSync(path) && !isInHiddenFolder(path))
      .map((to) => ({ to, text: withoutCredentials(readIfThere(to)) }));
    const proxies = (cli?.modelSettings ?? [])
      .map((path) => ({ to: realPathOf(path), text: withoutProxy(readIfThere(path)) }))
      .filter(({ to, text }) => text !== readIfThere(to));
    return [...registries, ...proxies].map(({ to, text }, index) => {
      const from = join(this.place.folder.shown, 'settings', `${index}`);
      privateFolder(dirname(from));
      writeFileSync(from, text);
      return { from, to };
    });
  }
}
