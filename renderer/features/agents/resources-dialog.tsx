import './resources.css';
import { type ReactNode, useEffect, useState } from 'react';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { ErrorText } from '../../ui/error-text';
import { useLoaded } from '../../ui/use-loaded';

const REFRESH_MS = 1500;

/** Refreshes its figures for as long as it is open. */
export function ResourcesDialog(): ReactNode {
  const [round, setRound] = useState(0);
  const { value, error, key } = useLoaded(`${round}`, () => call('agent.resources', {}));
  useEffect(() => {
    if (!key) return;
    const timer = setTimeout(() => setRound(Number(key) + 1), REFRESH_MS);
    return () => clearTimeout(timer);
  }, [key]);
  return (
    <Dialog title="CPU, memory and ports">
      {!value?.length && !error && <p className="dim">{value ? 'No agent is running.' : 'Measuring…'}</p>}
      {value && value.length > 0 && (
        <table className="resources selectable">
          <thead className="dim small">
            <tr>
              {['Agent', 'CPU', 'Memory', 'Processes', 'Listens on'].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {value.map(({ agent, cpuPercent, memoryMb, processes, ports }) => (
              <tr key={agent}>
                <th scope="row">{agent}</th>
                <td>{cpuPercent}%</td>
                <td>{memoryMb} MB</td>
                <td>{processes}</td>
                <td>{ports.join(', ')}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <ErrorText text={error} />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
