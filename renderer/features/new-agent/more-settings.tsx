import { FolderPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { neverAsks } from '../../../shared/contract/agents/constants';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { isShell } from '../../../shared/contract/providers/shell';
import { desktop } from '../../shell/bridge';
import { Choice, CodeField } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { type Draft, linesOf } from './draft';

interface Props {
  provider: ProviderInfo;
  draft: Draft;
  change(part: Partial<Draft>): void;
}

function ProviderOptions({ provider, draft, change }: Props): ReactNode {
  return (
    <div className="options">
      {provider.options.map(({ key, label, choices, isPermission }) => {
        const isDisabled = isPermission && neverAsks(draft.mode);
        const value = (!isDisabled && draft.options[key]) || '';
        const field = {
          label,
          value,
          onChange: (chosen: string) => change({ options: { ...draft.options, [key]: chosen } }),
        };
        if (!choices) return <CodeField key={key} {...field} />;
        const unset = ['', isPermission ? 'From the permissions' : 'Default'] as const;
        return (
          <Choice
            key={key}
            {...field}
            isDisabled={isDisabled}
            choices={[unset, ...choices.map((choice) => [choice, choice] as const)]}
          />
        );
      })}
    </div>
  );
}

export function MoreSettings({ isAdopted, ...props }: Props & { isAdopted: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { provider, draft, change } = props;
  const pick = async (): Promise<void> =>
    change({ folders: [...linesOf(draft.folders), ...(await desktop('pickFolders', {}))].join('\n') });
  return (
    // Opens by itself when a pasted command line has filled in one of its fields.
    <details
      open={isOpen || Boolean(draft.args || draft.folders || draft.variables || Object.keys(draft.options).length)}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>More</summary>
      <div className="stack more">
        <CodeField
          label="Name"
          placeholder="Made from the task"
          value={draft.name}
          onChange={(name) => change({ name })}
        />
        {!isShell(provider) && !isAdopted && (
          <CodeField
            label="Role"
            placeholder="It takes this role's tasks"
            value={draft.role ?? ''}
            onChange={(role) => change({ role })}
          />
        )}
        <CodeField
          label="Environment variables"
          placeholder="NAME=value, one on each line"
          hasLines
          value={draft.variables}
          onChange={(variables) => change({ variables })}
        />
        {!isShell(provider) && (
          <>
            <div className="row folders">
              <CodeField
                label="Extra folders"
                placeholder="Absolute paths, one on each line"
                hasLines
                value={draft.folders}
                onChange={(folders) => change({ folders })}
              />
              <IconButton icon={FolderPlus} label="Choose folders" onClick={pick} />
            </div>
            <CodeField
              label="Extra arguments"
              placeholder="Any but those for the session or permissions"
              value={draft.args}
              onChange={(args) => change({ args })}
            />
            <ProviderOptions {...props} />
          </>
        )}
      </div>
    </details>
  );
}
