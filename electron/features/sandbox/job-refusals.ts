// What a job's sandbox refused, and the lines of the set-up that would allow it.
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { allowancesSchema, type Refusal } from '../../../shared/contract/sandbox/schemas';
import type { Setup } from '../../../shared/contract/worktrees/schemas';
import { accessText } from '../../../shared/format/sandbox-wording';
import { allowanceLines } from '../../../shared/format/setup-lines';
import { listed } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { readIfThere } from '../../sandbox/cli-needs';
import type { SandboxFolder } from '../../sandbox/folder';
import { homeOf } from '../../sandbox/plan';
import type { Policy, SandboxEvent } from '../../sandbox/policy';
import { MAX_REFUSALS, refusalsIn } from '../../sandbox/refusals';
import { readHost } from '../../workspaces/sandbox-key';
import { withAllowed } from './allowance-store';
import { shownRefusal } from './allowance-targets';
import type { ClosedPaths } from './closed-paths';
import { readSandboxFile } from './live-network';

/** The proxy reports the hosts. All else is read from the job's output. */
export function refusalsOf({ command, cwd }: Job, output: string, folder: SandboxFolder, env: Environment): Refusal[] {
  const policy = readSandboxFile<Policy>(folder.policy);
  const others = policy ? refusalsIn(`${command.replaceAll('\n', '; ')}\n${output}`, cwd, policy, env) : [];
  const hosts = readIfThere(folder.events)
    .split('\n')
    .map((line) => parseJson(line) as SandboxEvent | undefined)
    .flatMap((event) => (event?.type === 'host-refused' && readHost(event.host)) || []);
  return [...others, ...[...new Set(hosts)].map((target): Refusal => ({ kind: 'host', target }))].slice(
    0,
    MAX_REFUSALS,
  );
}

/** One sentence for what was refused, and one for how the user allows it. */
export function describeRefusals(
  refusals: Refusal[],
  source: Setup['source'],
  closed: ClosedPaths,
  env: Environment,
): string {
  const home = homeOf(env);
  const short = ({ kind, target }: Refusal): Refusal => ({
    kind,
    target: target.startsWith('/') && isInside(home, target) ? `~/${relative(home, target)}` : target,
  });
  const refused = `The sandbox refused ${listed(refusals.map(short).map(accessText))}.`;
  const offered = refusals.flatMap((refusal) => shownRefusal(refusal, closed).offer ?? []);
  const offers = [...new Map(offered.map((offer) => [accessText(offer), offer])).values()];
  if (offers.length === 0) return refused;
  const lines = allowanceLines(withAllowed(allowancesSchema.parse({}), offers.map(short), env));
  // Only a path that exists can be opened to a sandbox.
  const missing = offers.filter(({ kind, target }) => kind === 'write' && !existsSync(target)).map(short);
  const create = missing.length > 0 ? `create ${listed(missing.map(({ target }) => target))}, then ` : '';
  const where =
    source === 'muster'
      ? "to the sandbox line of the workspace's set-up"
      : 'under `sandbox:` in .muster/workspace.yml, and confirm the file';
  return `${refused} To allow that, ${create}add ${lines.map((line) => `\`${line}\``).join(' and ')} ${where}.`;
}
