import { existsSync } from 'node:fs';
import { MusterError } from '../../shared/contract/errors';
import type { Probe } from '../../shared/contract/providers/schemas';
import { type EnvironmentSource, readFolderEnvironment } from '../platform/folder-environment';
import { type LoginEnvironment, readLogin } from '../platform/login-environment';
import type { Environment } from '../platform/spawn';
import type { LaunchSpec, Provider } from './provider';
import { SESSION_VARIABLES } from './registry';
import { gitVersionProblem, withMinimum } from './versions';

interface Launchable extends Pick<LaunchSpec, 'probe' | 'env'> {
  /** A warning about what the agent will lack, shown in its tab. */
  unavailable?: string;
}

type FindHeld = (folder: string, login: Environment) => Promise<LoginEnvironment | undefined>;

/** The CLIs and the login environment of this machine. Each is probed when first needed, and again after `forget`. */
export class InstalledClis {
  private cachedLogin: Promise<LoginEnvironment> | undefined;
  private readonly probes = new Map<Provider, Promise<Probe>>();
  private readonly withVersions = new WeakMap<Probe, Promise<Probe>>();
  private cachedGitProblem: Promise<string | undefined> | undefined;
  private findHeld: FindHeld | undefined;
  private readonly chosenProgram: (providerId: string) => string | undefined;

  constructor(chosenProgram: (providerId: string) => string | undefined) {
    this.chosenProgram = chosenProgram;
  }

  /** A folder's variables are read each time, since the user may have edited or allowed its .envrc. */
  login(source?: EnvironmentSource): Promise<LoginEnvironment> {
    this.cachedLogin ??= readLogin(process.env, SESSION_VARIABLES);
    return source ? this.cachedLogin.then((login) => this.inFolder(login, source)) : this.cachedLogin;
  }

  /** Where `find` has a folder's variables, the shell's hooks are not run there. */
  holdVariables(find: FindHeld): void {
    this.findHeld = find;
  }

  forget(): void {
    this.cachedLogin = undefined;
    this.cachedGitProblem = undefined;
    this.probes.clear();
  }

  gitProblem(): Promise<string | undefined> {
    this.cachedGitProblem ??= this.login().then(({ env }) => gitVersionProblem(env));
    return this.cachedGitProblem;
  }

  probe(provider: Provider): Promise<Probe> {
    const probe = this.probes.get(provider) ?? this.login().then(({ env }) => this.probeIn(provider, env));
    this.probes.set(provider, probe);
    return probe;
  }

  /** Also asks for the version, which for some providers is too slow to do for a whole list. */
  async probeWithVersion(provider: Provider): Promise<Probe> {
    return this.withVersion(provider, await this.probe(provider), (await this.login()).env);
  }

  /** Probes in another environment than the login shell's, and does not cache the result. */
  async probeIn(provider: Provider, env: Environment): Promise<Probe> {
    return withMinimum(provider.info, await provider.probe(env, this.chosenProgram(provider.info.id)));
  }

  /** Throws if the CLI is too old for the sandbox mode. It may have been updated since it was probed. */
  async requireSandboxVersion(provider: Provider): Promise<void> {
    if ((await this.probeWithVersion(provider)).sandboxAdvice) this.forget();
    const { sandboxAdvice } = await this.probeWithVersion(provider);
    if (sandboxAdvice) throw new MusterError('not-installed', sandboxAdvice);
  }

  /** A signed-out CLI still starts, since its own interface is where the user signs in. */
  async forLaunch(provider: Provider, source?: EnvironmentSource): Promise<Launchable> {
    const isUsable = ({ path, state }: Probe): boolean => path !== undefined && state !== 'broken' && existsSync(path);
    // It may have been installed, updated, moved or signed in to since.
    const earlier = this.probes.has(provider) && (await this.probeWithVersion(provider));
    if (earlier && (!isUsable(earlier) || earlier.state === 'signed-out')) this.forget();
    const [atHome, login, { env, safeEnv = env, problem }, gitProblem] = await Promise.all([
      this.probeWithVersion(provider),
      this.login(),
      this.login(source),
      provider.needsGit ? this.gitProblem() : undefined,
    ]);
    // The folder's own variables may bring the CLI or its key.
    const isFinal = atHome.state === 'ready' || env === login.env;
    const probe = isFinal ? atHome : await this.withVersion(provider, await this.probeIn(provider, safeEnv), safeEnv);
    const unavailable = [problem, gitProblem].filter(Boolean).join(' ') || undefined;
    if (probe.path !== undefined && isUsable(probe)) return { probe: { ...probe, path: probe.path }, env, unavailable };
    const { text, command } = probe.advice ?? {};
    throw new MusterError('not-installed', [text, problem, command && `Run: ${command}`].filter(Boolean).join(' '));
  }

  private async inFolder(login: LoginEnvironment, source: EnvironmentSource): Promise<LoginEnvironment> {
    const held = login.readFolder && (await this.findHeld?.(source.folder, login.env));
    if (held?.safeEnv && source.isForMuster) return { env: held.safeEnv };
    return readFolderEnvironment(held ? { ...login, readFolder: async () => held } : login, source);
  }

  private async withVersion({ info, versionOf }: Provider, probe: Probe, env: Environment): Promise<Probe> {
    if (!probe.path || !versionOf) return probe;
    const examined =
      this.withVersions.get(probe) ??
      versionOf(probe.path, env).then((version) => withMinimum(info, { ...probe, version }));
    this.withVersions.set(probe, examined);
    return examined;
  }
}
