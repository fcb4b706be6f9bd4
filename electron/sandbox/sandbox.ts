import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { loginShell } from '../platform/login-environment';
import { privateFolder } from '../platform/paths';
import { writePrivateJson } from '../platform/private-file';
import { isInside, realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import type { SandboxPrograms } from './availability';
import { keyVariablesOf, proxyOf, readIfThere, withoutProxy } from './cli-needs';
import { type CommandLimits, commandShell, HELPER_VARIABLE } from './command-shell';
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
import { isModelKey, isServiceVariable, secretPaths } from './secrets';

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
  private readonly place: SandboxPlace;
  private readonly purpose: SandboxPurpose;
  private readonly keyVariables: string[];

  constructor(place: SandboxPlace, given: SandboxPurpose) {
    const { folder, entriesDir } = place;
    requireOwnFolder(given.root, given.env);
    requireSupportedGit(given.git);
    for (const path of [folder.bin, folder.shown, folder.own, folder.events])
      rmSync(path, { recursive: true, force: true });
    for (const path of [folder.temp, folder.bin, folder.shown, folder.own, given.caches]) privateFolder(path);
    const { state = [], ownFolders = [], program = [] } = given.cli ?? {};
    for (const path of [...state, ...ownFolders]) mkdirSync(path, { recursive: true, mode: 0o700 });
    const purpose = {
      ...given,
      writable: [...given.writable, folder.temp, folder.own],
      readable: [...given.readable, folder.bin, folder.shown],
    };
    this.place = place;
    this.purpose = purpose;
    this.keyVariables = [...given.keyVariables, ...(given.cli ? keyVariablesOf(given.cli) : [])];
    const files = planFiles(purpose, [
      ...program,
      dirname(process.execPath),
      entriesDir.replace(/(?<=\.asar)\/.*/, ''),
    ]);
    if (!place.programs)
      requirePlainPaths('On macOS the sandbox', [...files.writable, ...files.hidden, ...files.readOnly]);
    const replacements = [
      ...this.showSettings(files.hidden),
      ...ownFolders.map((path) => ({ from: privateFolder(this.ownCopyOf(path)), to: realPathOf(path) })),
    ];
    this.policy = { files, network: planNetwork(purpose), replacements, git: purpose.git };
    this.commandLimits = this.limitsOfCommands();
    writePrivateJson(folder.policy, this.policy);
    writePrivateJson(folder.network, this.policy.network);
  }

  /** Where one of the CLI's `ownFolders` really is. */
  ownCopyOf(path: string): string {
    return this.place.programs ? join(this.place.folder.own, basename(path)) : path;
  }

  /** A shell that runs within `commandLimits`. `name` is `bash`, or by default the user's own. */
  shell(name?: 'bash'): string {
    const own = loginShell(this.purpose.env);
    const shell = name || !/\/(bash|zsh)$/.test(own) ? '/bin/bash' : own;
    return this.writeScript(basename(shell), commandShell(shell, this.place.programs?.bwrap, this.commandLimits));
  }

  /** A program that runs its one argument, a command line, in that shell. A line without `commandSign` is a helper of the CLI. */
  commandPrefix(commandSign: string): string {
    const markHelper = `case $1 in *${quote([commandSign])}*) ;; *) export ${HELPER_VARIABLE}=1 ;; esac`;
    return this.writeScript('run', `#!/bin/sh\n${markHelper}\nexec ${quote([this.shell()])} -c "$1"\n`);
  }

  wrap({ env, ...command }: Command, { servers }: Pick<RunnerSpec, 'servers'> = {}): Command {
    const { folder, entriesDir, programs } = this.place;
    const spec: RunnerSpec = { command: { ...command, env: this.environmentFor(env) }, programs, servers };
    const specPath = join(folder.path, `${randomUUID()}.json`);
    writePrivateJson(specPath, spec);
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
    const readOnly = cli ? [...cli.state, this.place.folder.own].map(realPathOf) : [];
    const { files, git } = this.policy;
    return {
      writable: [...files.writable.filter((path) => !readOnly.includes(path)), ...writableGitPaths(git), '/tmp'],
      readOnly,
      hidden: [...(cli?.logins ?? []), join(this.place.folder.shown, 'settings'), ...this.secretsThatMayAppear()]
        .map(realPathOf)
        .filter((path) => !allowed.includes(path)),
      variables: [...names].filter((name) => this.isCredential(name) || SET_AT_LAUNCH.includes(name)),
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

  private writeScript(name: string, text: string): string {
    const path = join(this.place.folder.bin, name);
    if (!existsSync(path)) writeFileSync(path, text, { mode: 0o700 });
    return path;
  }
}
