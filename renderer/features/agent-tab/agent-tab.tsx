import './agent-tab.css';
import type { ReactNode } from 'react';
import { MODE_LABELS } from '../../../shared/contract/agents/constants';
import { useAgent } from '../../shell/store';
import type { TabViewProps } from '../../shell/tab-kinds';
import { StatusMark } from '../../ui/status-mark';
import { ChatPane } from '../chat/chat-pane';
import { TerminalPane } from '../terminal/terminal-pane';
import { AgentBar } from './agent-bar';
import { AgentBanners } from './banners';

export function AgentTabLabel({ id }: { id: string }): ReactNode {
  const agent = useAgent(id);
  if (!agent) return null;
  return (
    <>
      <StatusMark agent={agent} />
      <span className={`truncate ${agent.unread ? 'strong' : ''}`}>{agent.name}</span>
      {agent.mode === 'full' && <span className="badge">{MODE_LABELS.full}</span>}
      {agent.mode === 'sandbox' && <span className="badge quiet">{MODE_LABELS.sandbox}</span>}
    </>
  );
}

/** The terminal has no key, so that one xterm serves every terminal tab of a pane. */
export function AgentTab({ id, isFocused }: TabViewProps): ReactNode {
  const agent = useAgent(id);
  if (!agent) return null;
  return (
    <div className="agent-tab">
      <AgentBar agent={agent} />
      <AgentBanners agent={agent} />
      <div className="agent-view">
        {agent.view === 'chat' ? (
          <ChatPane key={id} agent={agent} isFocused={isFocused} />
        ) : (
          <TerminalPane agent={agent} isFocused={isFocused} />
        )}
      </div>
    </div>
  );
}
