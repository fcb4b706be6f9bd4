import { MusterError } from '../../shared/contract/errors';
import type { AcpAgent } from '../../shared/contract/settings/schemas';
import { didYouMean } from '../../shared/util/suggestion';
import { customAcpAgent, gemini, opencode } from './acp/presets';
import { claude } from './claude/claude';
import { codex } from './codex/codex';
import { pi } from './pi/pi';
import type { Provider } from './provider';
import { shell } from './shell/shell';

const BUILT_IN: Provider[] = [claude, codex, opencode, gemini, pi, shell];

export const BUILT_IN_AGENTS: string[] = BUILT_IN.flatMap(({ info, kind }) => (kind === 'agent' ? info.id : []));

export const SESSION_VARIABLES: RegExp[] = BUILT_IN.flatMap(({ sessionVariables }) => sessionVariables ?? []);

/** Runs a command, or shows a process of which nothing is known but its terminal. */
export const commandProvider: Provider = shell;

/** A built-in provider, for a process that cannot read the user's preferences. */
export const builtIn = (id: string): Provider | undefined => BUILT_IN.find(({ info }) => info.id === id);

/** The built-in providers, and the ACP agents that the user has added. */
export class Registry {
  all: Provider[] = BUILT_IN;

  /** Throws, and changes nothing, if one of them cannot be used. */
  setAcpAgents(agents: AcpAgent[]): void {
    const all = [...BUILT_IN, ...agents.map(customAcpAgent)];
    const ids = all.map(({ info }) => info.id);
    const repeated = ids.find((id, index) => ids.indexOf(id) !== index);
    if (repeated) throw new MusterError('name-taken', `There is a provider named ${repeated} already.`);
    this.all = all;
  }

  find(id: string): Provider {
    const provider = this.all.find(({ info }) => info.id === id);
    if (provider) return provider;
    const known = this.all.map(({ info }) => info.id);
    const ending = didYouMean(id, known, `; choose one of ${known.join(', ')}.`);
    throw new MusterError('invalid', `There is no provider named ${id}${ending}`);
  }
}
