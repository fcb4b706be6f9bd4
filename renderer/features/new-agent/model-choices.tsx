import type { ReactNode } from 'react';
import type { Model } from '../../../shared/contract/providers/schemas';
import { Choice } from '../../ui/field';
import type { Draft } from './draft';

export function ModelChoices({
  models,
  draft,
  change,
}: {
  models: Model[] | undefined;
  draft: Draft;
  change(part: Partial<Draft>): void;
}): ReactNode {
  const effortsOf = (id: string): string[] =>
    models?.find((model) => (id ? model.id === id : model.isDefault))?.efforts ?? [];
  // A remembered choice is shown even before the CLI has listed its own.
  const including = (chosen: string, listed: [string, string][]): [string, string][] => [
    ...new Map([['', 'Default'], ...(chosen ? [[chosen, chosen] as const] : []), ...listed]),
  ];
  const named = (models ?? []).filter(({ id }) => id !== 'default');
  return (
    <>
      <Choice
        label="Model"
        value={draft.model}
        choices={including(
          draft.model,
          named.map(({ id, label }) => [id, label]),
        )}
        onChange={(model) => change({ model, effort: effortsOf(model).includes(draft.effort) ? draft.effort : '' })}
      />
      <Choice
        label="Effort"
        value={draft.effort}
        choices={including(
          draft.effort,
          effortsOf(draft.model).map((effort) => [effort, effort]),
        )}
        onChange={(effort) => change({ effort })}
      />
    </>
  );
}
