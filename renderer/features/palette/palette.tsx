import './palette.css';
import { Command, defaultFilter } from 'cmdk';
import { Folder } from 'lucide-react';
import type { ReactNode } from 'react';
import { ACTION_IDS, actions } from '../../../shared/contract/desktop/actions';
import { describeAgent } from '../../../shared/format/wording';
import { focusedAgent, menuItems } from '../../shell/actions';
import { Dialog } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { StatusMark } from '../../ui/status-mark';
import { newAgent } from '../agents/operations';

const LISTED = ACTION_IDS.filter((id) => id !== 'palette');

const KEYWORDS: Record<string, string[]> = {
  [actions.settings.label]: ['preferences', 'theme', 'dark', 'light', 'font', 'keys', 'notifications', 'editor'],
};

/** Scattered letters are no match: Enter would run some other action in place of one that does not apply. */
function score(label: string, typed: string, keywords: string[] = []): number {
  const text = [label, ...keywords].join(' ').toLowerCase();
  const words = typed.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word)) ? defaultFilter(label, typed, keywords) : 0;
}

export function Palette(): ReactNode {
  const { agents, workspaces } = useHost();
  const choose = (run: () => void) => (): void => {
    closeDialog();
    run();
  };
  return (
    <Dialog title={actions.palette.label} isTitleHidden>
      <Command className="palette stack" label={actions.palette.label} filter={score} loop vimBindings={false}>
        <Command.Input data-focus placeholder={actions.palette.label} />
        <Command.List>
          <Command.Empty className="dim menu-item">
            Nothing matches. An action is listed only while it applies.
          </Command.Empty>
          {agents.map((agent) => {
            const workspace = workspaces.find(({ id }) => id === agent.workspaceId)?.name;
            return (
              <Command.Item
                key={agent.id}
                className="menu-item row"
                value={`${agent.name} in ${workspace}`}
                onSelect={choose(() => showAgent(agent.id))}
              >
                <StatusMark agent={agent} />
                <span className="nowrap">{agent.name}</span>
                <span className="dim small cut">
                  {workspace} · {describeAgent(agent)}
                </span>
              </Command.Item>
            );
          })}
          {workspaces.map(({ id, name, path }) => (
            <Command.Item
              key={id}
              className="menu-item row"
              value={`New agent in ${name} ${path}`}
              onSelect={choose(() => newAgent(id))}
            >
              <Folder size={12} aria-hidden />
              <span className="nowrap">New agent in {name}</span>
              <span className="dim small cut">{path}</span>
            </Command.Item>
          ))}
          {menuItems(LISTED, focusedAgent()).map(({ label, shortcut, run }) => (
            <Command.Item
              key={label}
              className="menu-item row"
              value={label}
              keywords={KEYWORDS[label]}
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
