import type { ReactNode } from 'react';
import { inFamilies } from '../../../shared/contract/agents/family';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { viaText } from '../../../shared/format/row-wording';
import { describeAgent } from '../../../shared/format/wording';
import { agentMenu, runAction } from '../../shell/actions';
import { agentsSelector } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { lastFocusedAgentId } from '../../shell/on-screen';
import { useAgent, useHost } from '../../shell/store';
import { showAgent, useLayout } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Choice } from '../../ui/field';
import { RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { Entry, ExpandableText } from './parts';
import { useTeam } from './use-team';

function Messages({ headId }: { headId: string }): ReactNode {
  const { value: messages, error } = useTeam('messages', headId, () => call('team.messages', { agent: headId }));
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
              <ExpandableText text={text} />
            </Entry>
          ))}
        </ul>
      </div>
    </>
  );
}

interface FamilyTree {
  /** The oldest member. */
  headId: string;
  label: string;
  members: { id: string; depth: number }[];
}

function treeOf(members: Agent[]): FamilyTree {
  const [head] = members;
  return {
    headId: head?.id ?? '',
    label: `${head?.team?.name ?? head?.name}${members.length > 1 ? ` (${members.length} agents)` : ''}`,
    members: inFamilies(members).map(({ agent, depth }) => ({ id: agent.id, depth })),
  };
}

const selectFamilies = agentsSelector(
  ({ name, parent, team }) => team && [name, parent, team.family, team.name].join(),
  (agents) => {
    const local = agents.filter(({ team, host }) => team && !host);
    return new Map([...Map.groupBy(local, ({ team }) => team?.family)].map(([id, members]) => [id, treeOf(members)]));
  },
);

function Member({ id, depth }: FamilyTree['members'][number]): ReactNode {
  const agent = useAgent(id);
  if (!agent) return null;
  return (
    <RightClickMenu items={() => agentMenu(agent)}>
      <li style={{ marginLeft: depth * 16 }}>
        <button type="button" className="row" onClick={() => showAgent(id)}>
          <StatusMark agent={agent} />
          <span className="name truncate">{agent.name}</span>
          <span className="dim small grow truncate">
            {[agent.role, agent.team?.isDetached && 'detached', describeAgent(agent)].filter(Boolean).join(' · ')}
          </span>
        </button>
      </li>
    </RightClickMenu>
  );
}

/** The family of the agent that had the focus last, or else the largest family. */
export function Family(): ReactNode {
  const families = useHost(selectFamilies);
  const focusedId = useLayout(lastFocusedAgentId);
  const focusedFamily = useHost(({ agents }) => agents.get(focusedId ?? '')?.team?.family);
  const all = [...families.values()];
  const family = families.get(focusedFamily) ?? all.toSorted((a, b) => b.members.length - a.members.length)[0];
  const members = family?.members ?? [];
  return (
    <>
      {family && all.length > 1 && (
        <Choice
          label="Family"
          value={family.headId}
          choices={all.map(({ headId, label }) => [headId, label])}
          onChange={showAgent}
        />
      )}
      <ul className="tree" aria-label="Family tree">
        {members.map((member) => (
          <Member key={member.id} {...member} />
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
      {family && <Messages key={family.headId} headId={family.headId} />}
    </>
  );
}
