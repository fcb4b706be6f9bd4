import type { ReactNode } from 'react';
import { inFamilies } from '../../../shared/contract/agents/family';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { viaText } from '../../../shared/format/row-wording';
import { describeAgent } from '../../../shared/format/wording';
import { AGENT_ACTIONS, menuItems, runAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { ErrorText } from '../../shell/dialog';
import { focusedAgentId } from '../../shell/layout';
import { useAgent, useHost } from '../../shell/store';
import { showAgent, useLayout } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Choice } from '../../ui/field';
import { RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { Entry, Words } from './parts';
import { useTeam } from './use-team';

function Messages({ head }: { head: Agent }): ReactNode {
  const { value: messages, error } = useTeam('messages', head.id, () => call('team.messages', { agent: head.id }));
  return (
    <>
      <h3>Messages</h3>
      <ErrorText text={error} />
      {messages?.length === 0 && <p className="dim small">None yet. What these agents send each other shows here.</p>}
      <div className="scrolls feed">
        <ul aria-label="Messages in the family">
          {messages?.map(({ at, from, to, text, via, receipt }) => (
            <Entry
              key={`${to} ${receipt.id}`}
              who={`${from} → ${to}`}
              facts={[via && viaText(via), receipt.state].filter(Boolean).join(' · ')}
              at={at}
            >
              <Words text={text} />
            </Entry>
          ))}
        </ul>
      </div>
    </>
  );
}

/** The family of the focused agent, or else the largest. */
export function Family(): ReactNode {
  const { agents } = useHost();
  const focused = useAgent(useLayout(focusedAgentId));
  const families = Map.groupBy(
    agents.filter(({ team, host }) => team && !host),
    ({ team }) => team?.family ?? '',
  );
  const members =
    families.get(focused?.team?.family ?? '') ?? [...families.values()].sort((a, b) => b.length - a.length)[0] ?? [];
  const [head] = members;
  const labelOf = (all: Agent[]): string =>
    `${all[0]?.team?.name ?? all[0]?.name}${all.length > 1 ? ` (${all.length} agents)` : ''}`;
  return (
    <>
      {head && families.size > 1 && (
        <Choice
          label="Family"
          value={head.id}
          choices={[...families.values()].map((all) => [all[0]?.id ?? '', labelOf(all)])}
          onChange={showAgent}
        />
      )}
      <ul className="tree" aria-label="Family tree">
        {inFamilies(members).map(({ agent, depth }) => (
          <RightClickMenu key={agent.id} items={menuItems(AGENT_ACTIONS, agent)}>
            <li style={{ marginLeft: depth * 16 }}>
              <button type="button" className="row" onClick={() => showAgent(agent.id)}>
                <StatusMark agent={agent} />
                <span className="name cut">{agent.name}</span>
                <span className="dim small grow cut">
                  {[agent.role, agent.team?.isDetached && 'detached', describeAgent(agent)].filter(Boolean).join(' · ')}
                </span>
              </button>
            </li>
          </RightClickMenu>
        ))}
      </ul>
      {members.length < 2 && (
        <>
          <p className="dim small">Ask an agent to start another, or start a whole team from a file.</p>
          <div className="row">
            <Button run={() => runAction('new-team')}>New team</Button>
          </div>
        </>
      )}
      {head && <Messages key={head.id} head={head} />}
    </>
  );
}
