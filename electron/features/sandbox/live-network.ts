// Changes the hosts and ports of sandboxes that run, also of those that an earlier host started.
import { join } from 'node:path';
import type { Allowance } from '../../../shared/contract/sandbox/schemas';
import { namesIn } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { writeRuntimeJson } from '../../platform/private-file';
import { readIfThere } from '../../sandbox/cli-needs';
import { type SandboxFolder, sandboxesFolder, sandboxFolder } from '../../sandbox/folder';
import type { NetworkPolicy } from '../../sandbox/policy';

/** A sandbox's network without what the user has allowed. */
interface BaseNetwork {
  workspaceId: string;
  network: NetworkPolicy;
}

const basePath = ({ path }: SandboxFolder): string => join(path, 'base-network.json');

/** Of a file that only Muster writes. */
export const readSandboxFile = <Value>(path: string): Value | undefined =>
  parseJson(readIfThere(path)) as Value | undefined;

export const saveBaseNetwork = (folder: SandboxFolder, base: BaseNetwork): void =>
  writeRuntimeJson(basePath(folder), base);

function widened(network: NetworkPolicy, allowed: Allowance[]): NetworkPolicy {
  const of = (wanted: Allowance['kind']): string[] =>
    allowed.flatMap(({ kind, target }) => (kind === wanted ? target : []));
  const { hosts, ports } = network;
  return {
    ...network,
    hosts: [...new Set([...hosts, ...of('host')])],
    ports: ports === 'all' || of('docker').length > 0 ? 'all' : [...new Set([...ports, ...of('port').map(Number)])],
  };
}

/** `allowedIn` gives undefined for a workspace whose sandboxes are to stay as they are. */
export function updateNetworks(home: string, allowedIn: (workspaceId: string) => Allowance[] | undefined): void {
  for (const id of namesIn(sandboxesFolder(home))) {
    const folder = sandboxFolder(home, id);
    const base = readSandboxFile<BaseNetwork>(basePath(folder));
    const allowed = base && allowedIn(base.workspaceId);
    const network = allowed && widened(base.network, allowed);
    if (network && JSON.stringify(network) !== JSON.stringify(readSandboxFile(folder.network)))
      writeRuntimeJson(folder.network, network);
  }
}

export const workspaceOfSandbox = (folder: SandboxFolder): string | undefined =>
  readSandboxFile<BaseNetwork>(basePath(folder))?.workspaceId;
