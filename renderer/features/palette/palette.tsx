import '../../ui/menu.css';
import './palette.css';
import { Command, defaultFilter } from 'cmdk';
import { Folder } from 'lucide-react';
import type { ReactNode } from 'react';
import { memo } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { actions } from '../../../shared/contract/desktop/actions';
import { describeAgent } from '../../../shared/format/wording';
import { paletteItems } from '../../shell/actions';
import { Dialog } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useHost, useWorkspace } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { StatusMark } from '../../ui/status-mark';
import { newAgent } from '../agents/operations';

/** Requires whole substrings. With fuzzy matching, Enter would run another action when the intended one does not apply. */
function score(label: string, typed: string, keywords: string[] = []): number {
  const text = [label, ...keywords].join(' ').toLowerCase();
  const words = typed.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word)) ? defaultFilter(label, typed, keywords) : 0;
}

const choose = (run: () => void) => (): void => {
  closeDialog();
  run();
};

const AgentItem = memo(function AgentItem({ agent }: { agent: Agent }): ReactNode {
  const workspace = useWorkspace(agent.workspaceId)?.name;
  return (
    <Command.Item
      className="menu-item row"
      value={`${agent.name} in ${workspace}`}
      keywords={[agent.title]}
      onSelect={choose(() => showAgent(agent.id))}
    >
      <StatusMark agent={agent} />
      <span className="nowrap">{agent.name}</span>
      <span className="dim small truncate">
        {workspace} · {describeAgent(agent)}
      </span>
    </Command.Item>
  );
});

export function Palette(): ReactNode {
  // Any change in the store can change which actions apply.
  const { agents, workspaces } = useHost();
  const items = paletteItems().filter(({ id }) => id !== 'palette');
  return (
    <Dialog title={actions.palette.label} isTitleHidden>
      <Command className="palette stack" label={actions.palette.label} filter={score} loop vimBindings={false}>
        <Command.Input data-focus placeholder={actions.palette.label} />
        <Command.List>
          <Command.Empty className="dim menu-item">
            Nothing matches. An action is listed only while it applies.
          </Command.Empty>
          {[...agents.values()].map((agent) => (
            <AgentItem key={agent.id} agent={agent} />
          ))}
          {workspaces.map(({ id, name, path }) => (
            <Command.Item
              key={id}
              className="menu-item row"
              value={`New agent in ${name} ${path}`}
              onSelect={choose(() => newAgent(id))}
            >
              <Folder size={12} aria-hidden />
              <span className="nowrap">New agent in {name}</span>
              <span className="dim small truncate">{path}</span>
            </Command.Item>
          ))}
          {items.map(({ label, shortcut, keywords, run }) => (
            <Command.Item
              key={label}
              className="menu-item row"
              value={label}
              keywords={keywords}
              onSelect={choose(run)}
            >
              <span className="grow">{label}</span>
              <kbd>{shortcut}</kbd>
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}
