import type { ReactNode } from 'react';
import { MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import type { Model } from '../../../shared/contract/providers/schemas';
import { sandboxStatusText } from '../../../shared/format/sandbox-wording';
import { describeContext } from '../../../shared/format/wording';
import { capitalised } from '../../../shared/util/text';
import { useCanRun } from '../../shell/access';
import { openDialog } from '../../shell/dialogs';
import { useProvider } from '../../shell/store';
import { MenuButton } from '../../ui/menu';
import { MODE_HINTS } from '../agents/mode-choice';
import { useSandboxStatus } from '../agents/sandbox-status';

interface Props {
  agent: Agent;
  models: Model[];
  configure(choices: Omit<CommandInput<'agent.configure'>, 'agent'>): void;
}

/** The model, effort and mode menus. They show what the provider applied, which may differ from what was requested. */
export function Choices({
  agent: { id, host, provider, model, effort, mode, context },
  models,
  configure,
}: Props): ReactNode {
  const modes = useProvider(provider)?.modes ?? [];
  const canConfigure = useCanRun('agent.configure', id);
  const sandbox = useSandboxStatus();
  const isOff = (offered: Mode): boolean => offered === 'sandbox' && !host && !sandbox.isAvailable;
  const named = models.filter((listed) => listed.id !== 'default');
  const inUse = model
    ? named.find((listed) => listed.id === model || listed.resolved === model)
    : models.find(({ isDefault }) => isDefault);
  const efforts = inUse?.efforts ?? [];
  const chooseMode = (chosen: Mode): void =>
    chosen === 'full' ? openDialog({ kind: 'full-access', agentId: id }) : configure({ mode: chosen });
  return (
    <div className="choices row wrap grow">
      {named.length > 0 && canConfigure && (
        <MenuButton
          label="Model"
          text={inUse?.label ?? model ?? 'Default model'}
          items={named.map((listed) => ({
            label: listed.label,
            isChosen: listed === inUse,
            run: () => configure({ model: listed.id }),
          }))}
        />
      )}
      {efforts.length > 0 && canConfigure && (
        <MenuButton
          label="Effort"
          text={capitalised(effort ?? 'default effort')}
          items={efforts.map((level) => ({
            label: capitalised(level),
            isChosen: level === effort,
            run: () => configure({ effort: level }),
          }))}
        />
      )}
      {mode && canConfigure && (
        <MenuButton
          label="Permissions"
          text={MODE_LABELS[mode]}
          items={modes.map((offered) => ({
            label: MODE_LABELS[offered],
            hint: isOff(offered) ? sandboxStatusText(sandbox) : MODE_HINTS[offered],
            isDisabled: isOff(offered),
            isChosen: offered === mode,
            run: () => chooseMode(offered),
          }))}
        />
      )}
      {context && (
        <span className="dim small nowrap" title={`${context.tokens.toLocaleString()} tokens`}>
          {describeContext(context)}
        </span>
      )}
    </div>
  );
}
