import { existsSync } from 'node:fs';
import { MusterError } from '../../shared/errors';
import type { Probe } from '../../shared/provider';
import { type Place, readPlace } from '../platform/folder-environment';
import { type Login, readLogin } from '../platform/login-environment';
import type { Environment } from '../platform/spawn';
import type { LaunchSpec, Provider } from './provider';
import { IDENTITIES } from './registry';

interface Launchable extends Pick<LaunchSpec, 'probe' | 'env'> {
  /** What `env` lacks, for the agent's tab to say. */
  unavailable?: string;
}

/** What this machine has. The login shell and each CLI are asked when first needed, and again on request. */
export class Installed {
  private cachedLogin: Promise<Login> | undefined;
  private readonly probes = new Map<Provider, Promise<Probe>>();
  private readonly chosenProgram: (providerId: string) => string | undefined;

  constructor(chosenProgram: (providerId: string) => string | undefined) {
    this.chosenProgram = chosenProgram;
  }

  /** A place's variables are read each time, since the user may have edited or allowed its .envrc. */
  login(place?: Place): Promise<Login> {
    this.cachedLogin ??= readLogin(process.env, IDENTITIES);
    return place ? this.cachedLogin.then((login) => readPlace(login, place)) : this.cachedLogin;
  }

  forget(): void {
    this.cachedLogin = undefined;
    this.probes.clear();
  }

  probe(provider: Provider): Promise<Probe> {
    const probe = this.probes.get(provider) ?? this.login().then(({ env }) => this.probeIn(provider, env));
    this.probes.set(provider, probe);
    return probe;
  }

  /** With the version too, where asking for that would slow a launch. */
  async examine(provider: Provider): Promise<Probe> {
    const probe = await this.probe(provider);
    return probe.path && provider.versionOf
      ? { ...probe, version: await provider.versionOf(probe.path, (await this.login()).env) }
      : probe;
  }

  /** In another environment than the login shell's, and never remembered. */
  probeIn(provider: Provider, env: Environment): Promise<Probe> {
    return provider.probe(env, this.chosenProgram(provider.info.id));
  }

  /** A signed-out CLI still starts, since its own interface is where the person signs in. */
  async forLaunch(provider: Provider, place?: Place): Promise<Launchable> {
    const isUsable = ({ path, state }: Probe): boolean => path !== undefined && state !== 'broken' && existsSync(path);
    // It may have been installed, mended, moved or signed in to since.
    const earlier = await this.probes.get(provider);
    if (earlier && (!isUsable(earlier) || earlier.state === 'signed-out')) this.forget();
    const [atHome, login, { env, problem }] = await Promise.all([
      this.probe(provider),
      this.login(),
      this.login(place),
    ]);
    // The folder's own variables may bring the CLI or its key.
    const probe = atHome.state === 'ready' || env === login.env ? atHome : await this.probeIn(provider, env);
    if (probe.path !== undefined && isUsable(probe))
      return { probe: { ...probe, path: probe.path }, env, unavailable: problem };
    const { text, command } = probe.advice ?? {};
    throw new MusterError('not-installed', [text, problem, command && `Run: ${command}`].filter(Boolean).join(' '));
  }
}
