import { MusterError } from '../../../shared/contract/errors';
import type { Finding } from '../../../shared/contract/radar/schemas';
import { describeFiles } from '../../../shared/format/work-wording';
import type { Agents } from '../../agents/agents';
import { sendAsUser } from '../worktrees/messages';

/** Sends a finding to the agents that it is about. */
export async function sendFinding(agents: Agents, finding: Finding, operationId?: string): Promise<void> {
  const pair = finding.agentIds.map((id) => agents.find(id));
  const recipients = pair.filter(({ record }) => record.kind === 'agent');
  if (recipients.length === 0)
    throw new MusterError('unsupported', 'A shell would run a message as commands, so there is nobody to tell.');
  for (const agent of recipients) {
    const other = pair.find((each) => each !== agent)?.record;
    const whose = other
      ? `those of the agent ${other.name}, which works in ${other.cwd},`
      : `the latest commits on ${finding.base?.name}`;
    const how = finding.kind === 'conflict' ? 'conflict' : 'touch the same files';
    await sendAsUser(
      agent,
      `Your changes and ${whose} ${how}: ${describeFiles(finding).join('; ')}. Look at the other side, and keep your changes compatible with it. Change only your own folder.`,
      operationId,
    );
  }
}
