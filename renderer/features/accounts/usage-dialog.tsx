import './accounts.css';
import { type ReactNode, useState } from 'react';
import type { Grouping } from '../../../shared/contract/accounts/constants';
import type { UsageGroup } from '../../../shared/contract/accounts/schemas';
import { describeWindow } from '../../../shared/format/account-wording';
import { describeCost } from '../../../shared/format/cost-wording';
import { dayAndTime, shortCount } from '../../../shared/format/wording';
import { agentsSelector } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { findProvider, useHost } from '../../shell/store';
import { ErrorText } from '../../ui/error-text';
import { Select } from '../../ui/field';
import { PERIODS, startOf } from '../../ui/periods';
import { Segments } from '../../ui/segments';
import { useLoaded } from '../../ui/use-loaded';
import { PriceList } from './price-list';

const GROUP_LABELS: Record<Grouping, string> = { day: 'Day', agent: 'Agent', workspace: 'Workspace', model: 'Model' };

function Bar({ parts, most }: { parts: number[]; most: number }): ReactNode {
  return (
    <div className="bar" aria-hidden>
      {[...parts.entries()].map(([at, part]) => (
        <span key={at} style={{ width: `${(part / (most || 1)) * 100}%` }} />
      ))}
    </div>
  );
}

function Chart({ by, groups }: { by: Grouping; groups: UsageGroup[] }): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const mostTokens = groups.reduce(
    (most, { inputTokens, outputTokens }) => Math.max(most, inputTokens + outputTokens),
    0,
  );
  const mostCost = groups.reduce((most, { costUsd }) => Math.max(most, costUsd ?? 0), 0);
  return (
    <table className="chart selectable">
      <thead className="dim small">
        <tr>
          <th>{GROUP_LABELS[by]}</th>
          <th className="turns">Turns</th>
          <th>Tokens</th>
          <th>Cost</th>
        </tr>
      </thead>
      <tbody>
        {groups.map((group) => (
          <tr key={group.name}>
            <th scope="row" className="truncate" title={group.name}>
              {workspaces.find(({ path }) => path === group.name)?.name ?? group.name}
            </th>
            <td>{group.turns}</td>
            <td className="small">
              {shortCount(group.inputTokens)} in, {shortCount(group.outputTokens)} out
              <Bar parts={[group.inputTokens, group.outputTokens]} most={mostTokens} />
            </td>
            <td className={`small ${group.costUsd === null ? 'dim' : ''}`}>
              {describeCost(group)}
              <Bar parts={group.costUsd === null ? [] : [group.costUsd]} most={mostCost} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Limits({ stamp }: { stamp: string }): ReactNode {
  const { value: accounts } = useLoaded(stamp, () => call('account.list', {}));
  const reported = accounts?.flatMap(({ limits, ...account }) => (limits ? { ...account, ...limits } : []));
  return (
    <section className="stack" aria-label="Limits">
      <h3>Limits</h3>
      {reported?.length === 0 && <p className="dim">No provider has reported a limit yet.</p>}
      <ul className="stack">
        {reported?.map(({ provider, name, at, windows }) => (
          <li key={`${provider} ${name}`}>
            <span className="strong">
              {findProvider(provider)?.label}, {name}
            </span>{' '}
            <span className="dim small">as of {dayAndTime(at)}</span>
            {windows.map((window) => (
              <p key={window.name} className="row">
                <span className="grow">{describeWindow(window)}</span>
                {window.usedPercent !== undefined && (window.resetsAt ?? Date.now()) >= Date.now() && (
                  <meter aria-label={window.name} max={100} high={80} value={window.usedPercent} />
                )}
              </p>
            ))}
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Changes when a turn ends, and when a price that is set elsewhere changes an agent's total. */
const selectSpending = agentsSelector(
  ({ lastTurn, spent }) => `${lastTurn?.at} ${spent?.costUsd}`,
  (agents) => agents.map(({ lastTurn, spent }) => `${lastTurn?.at} ${spent?.costUsd}`).join(),
);

export function UsageDialog(): ReactNode {
  const [by, setBy] = useState<Grouping>('day');
  const [days, setDays] = useState('30');
  const [priceChanges, setPriceChanges] = useState(0);
  const stamp = `${useHost(selectSpending)} ${priceChanges}`;
  const { value, error } = useLoaded(`${by} ${days} ${stamp}`, async () => ({
    by,
    groups: await call('usage.report', { by, since: startOf(days) }),
  }));
  return (
    <Dialog title="Usage and limits" className="wide">
      <div className="row">
        <Segments<Grouping>
          label="By"
          value={by}
          choices={Object.entries(GROUP_LABELS) as [Grouping, string][]}
          onChange={setBy}
        />
        <span className="grow" />
        <div>
          <Select label="Time" value={days} choices={PERIODS} onChange={setDays} />
        </div>
      </div>
      {value && (value.groups.length > 0 ? <Chart {...value} /> : <p className="dim">No usage in this period.</p>)}
      <ErrorText text={error} />
      <PriceList stamp={stamp} onChanged={() => setPriceChanges((count) => count + 1)} />
      <Limits stamp={stamp} />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
