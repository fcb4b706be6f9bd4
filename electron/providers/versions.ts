// The oldest release of each program that has everything that Muster cannot do without.
import type { Probe, ProviderInfo } from '../../shared/contract/providers/schemas';
import type { Environment } from '../platform/spawn';
import { isAtLeast, versionOf } from './kit/cli';
import { lookUp } from './kit/look-up';

/** By provider id, and for git. The reason completes "Muster needs it for". */
const MINIMUMS: Record<string, [version: string, reason: string]> = {
  git: ['2.38', '`git merge-tree --write-tree`, with which it lands, updates and undoes work'],
  claude: ['2.1.211', 'the flag --forward-subagent-text, with which a chat starts'],
  codex: ['0.140.0', 'listing the background terminals that a stop would end'],
  opencode: ['1.15.0', "a session's token totals"],
  gemini: ['0.33.0', 'the flag --acp'],
  pi: ['0.99.0', 'MCP servers that an extension registers, and receipts for prompts'],
};

/** An older Claude has no `--checkout-stand-in`, an older Codex runs no command in the sandbox, and an older Gemini cannot commit. */
const SANDBOX_MINIMUMS: Record<string, string> = { claude: '2.1.340', codex: '0.171.0', gemini: '0.72.0' };

/** A build from source reports no version, or 0.0.0. */
const isOlder = (version: string | undefined, minimum: string | undefined): boolean =>
  !!minimum && !!version && version !== '0.0.0' && !isAtLeast(version, minimum);

function tooOld(id: string, label: string, version: string | undefined): string | undefined {
  const [minimum, reason] = lookUp(MINIMUMS, id) ?? [];
  if (!isOlder(version, minimum)) return undefined;
  return `${label} ${version} is too old. Muster needs ${minimum} or later for ${reason}.`;
}

/** A CLI that is too old counts as broken. */
export function withMinimum({ id, label }: ProviderInfo, probe: Probe): Probe {
  const text = tooOld(id, label, probe.version);
  if (text) return { ...probe, state: 'broken', advice: { text } };
  const minimum = lookUp(SANDBOX_MINIMUMS, id);
  const sandboxAdvice = `${label} ${probe.version} is too old for the sandbox mode. Update it to ${minimum} or later, or use another mode.`;
  return isOlder(probe.version, minimum) ? { ...probe, sandboxAdvice } : probe;
}

/** Undefined if git is recent enough or is not installed, which each use of it reports. */
export async function gitVersionProblem(env: Environment): Promise<string | undefined> {
  return tooOld('git', 'git', await versionOf('git', env));
}
