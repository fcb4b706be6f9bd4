import { MusterError } from '../../../../shared/contract/errors';
import type { PeerWorkspace } from '../../../../shared/contract/mesh/schemas';
import { listed } from '../../../../shared/util/text';

/** Workspaces with the same name on two hosts are assumed to be the same project. `trusted` are those of `host`. */
export function matchingWorkspace(trusted: PeerWorkspace[], name: string | undefined, host: string): PeerWorkspace {
  const [found, another] = trusted.filter((workspace) => workspace.name === name);
  if (found && !another) return found;
  const paths = listed(trusted.map(({ path }) => path)) || 'none';
  throw new MusterError('untrusted', `Name the folder with --cwd; of trusted workspaces, ${host} has ${paths}.`);
}
