import type { ReactNode } from 'react';
import { inFamilies } from '../../../shared/contract/agents/family';
import { counted } from '../../../shared/util/text';
import { agentsSelector } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/field';
import { showToast } from '../../ui/toasts';
import { MessageForm } from './parts';

const selectRecipients = agentsSelector(
  ({ name, parent, team }) => team && `${name} ${parent}`,
  (agents) =>
    inFamilies(agents.filter(({ team }) => team)).map(({ agent: { id, name }, depth }) => ({ id, name, depth })),
);

export function Broadcast(): ReactNode {
  const agents = useHost(selectRecipients);
  const [{ ticked }, change] = useUnsent('broadcast to', { ticked: [] as string[] }, (form) => form.ticked.length);
  const setTicked = (ids: string[]): void => change({ ticked: ids });
  const chosen = agents.flatMap(({ id }) => (ticked.includes(id) ? id : []));
  const isAll = chosen.length === agents.length;
  const send = async (text: string): Promise<boolean> => {
    const receipts = await call('team.broadcast', { agents: chosen, text });
    const failed = receipts.filter(({ state }) => state === 'failed');
    for (const { agent, reason } of failed) showToast(`Not sent to ${agent}: ${reason}`, true);
    if (failed.length < receipts.length) showToast(`Sent to ${counted(receipts.length - failed.length, 'agent')}.`);
    return failed.length < receipts.length;
  };
  if (agents.length === 0) return <p className="dim small">There are no agents to write to.</p>;
  return (
    <>
      <ul className="scrolls stack" aria-label="Recipients">
        {agents.map(({ id, name, depth }) => (
          <li key={id} style={{ marginLeft: depth * 16 }}>
            <Checkbox
              label={name}
              isOn={chosen.includes(id)}
              onChange={(isOn) => setTicked(isOn ? [...chosen, id] : chosen.filter((other) => other !== id))}
            />
          </li>
        ))}
      </ul>
      <MessageForm
        name="broadcast"
        label="Message to all that are ticked"
        button={`Send to ${chosen.length}`}
        isReady={chosen.length > 0}
        send={send}
      >
        <Button variant="text-button" run={() => setTicked(isAll ? [] : agents.map(({ id }) => id))}>
          {isAll ? 'Tick none' : 'Tick all'}
        </Button>
        <span className="grow" />
      </MessageForm>
    </>
  );
}
