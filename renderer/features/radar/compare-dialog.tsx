import './compare-dialog.css';
import type { ReactNode } from 'react';
import type { Finding } from '../../../shared/contract/radar/schemas';
import { describeFiles } from '../../../shared/format/work-wording';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { useLoaded } from '../../ui/use-loaded';
import type { Column } from '../review/columns';
import { Columns, changesOf } from '../review/columns';

export function CompareDialog({ finding }: { finding: Finding }): ReactNode {
  const { id, agents, agentIds, base, files } = finding;
  const { value: columns, error } = useLoaded(id, async () => {
    const own = await Promise.all(
      agentIds.map(
        async (agent, at): Promise<Column> => ({ name: agents[at] ?? '', agent, changes: await changesOf(agent) }),
      ),
    );
    const [first] = own;
    return base && first
      ? [first, { name: base.name, agent: first.agent, changes: { from: first.changes.from, to: base.commit } }]
      : own;
  });
  return (
    <Dialog title={`${agents[0]} and ${agents[1]}`} className="comparison">
      <p className="dim truncate">{describeFiles(finding, 3).join('; ')}</p>
      <Columns id={`finding ${id}`} columns={columns ?? []} paths={files} error={error} />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
