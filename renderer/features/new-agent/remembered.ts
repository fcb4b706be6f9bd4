import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { savedState, saveState, useHost } from '../../shell/store';
import type { Choices } from './draft';

interface Remembered {
  provider: string;
  choices: Record<string, Choices>;
}

export const remembered = (): Partial<Remembered> => savedState<Remembered>('new-agent');

/** The defaults from Settings win over what the user chose last time. */
export function choicesFor({ id, views, modes }: ProviderInfo): Choices {
  const { defaultView, defaultMode } = useHost.getState().preferences;
  const { model = '', effort = '', account = '', mode = 'ask', view = views[0] } = remembered().choices?.[id] ?? {};
  return {
    model,
    effort,
    account,
    mode: modes.find((offered) => offered === defaultMode) ?? mode,
    view: views.find((offered) => offered === defaultView) ?? view,
  };
}

export function remember(provider: string, { model, effort, account, mode, view }: Choices): void {
  // Full access is never a default.
  const choices = {
    ...remembered().choices,
    [provider]: { model, effort, account, view, mode: mode === 'full' ? 'ask' : mode },
  };
  saveState('new-agent', { provider, choices });
}
