import { MusterError } from '../../../../shared/contract/errors';
import type { Packed } from '../../../../shared/contract/mesh/schemas';
import type { AgentHandle } from '../../../agents/handle';
import type { Committer } from '../../landing/committer';
import type { Worktrees } from '../../worktrees/worktrees';

/** In base64, a pack must fit in one reply. */
const MAX_PACK_BYTES = 23_000_000;

/** Packs the agent's work as one commit, for a host that has the `known` commits. It changes no file and no ref. */
export async function packWork(
  { worktrees, committer }: { worktrees: Worktrees; committer: Committer },
  agent: AgentHandle,
  known: string[],
): Promise<Packed> {
  const { git, tip, leftOut } = await committer.commitInStore(agent);
  const found = await git.text(['cat-file', '--batch-check'], { input: known.map((id) => `${id}\n`).join('') });
  const shared = found.split('\n').flatMap((line) => /^(\w+) commit /.exec(line)?.[1] ?? []);
  if (shared.length === 0)
    throw new MusterError(
      'unsupported',
      `That repository shares no recent commit with the repository of ${agent.record.name}.`,
    );
  const input = [tip, ...shared.map((id) => `^${id}`), ''].join('\n');
  const options = { input, encoding: 'latin1', maxBytes: MAX_PACK_BYTES } as const;
  const { stdout } = await git.run(['pack-objects', '--revs', '--stdout', '--quiet'], options);
  const pack = Buffer.from(stdout, 'latin1').toString('base64');
  return { commit: tip, base: worktrees.of(agent)?.base, pack, leftOut };
}
