import type { Mode } from '../../../shared/contract/agents/constants';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { savedState, saveState, useHost } from '../../shell/store';
import type { Choices } from './draft';

interface Remembered {
  provider: string;
  choices: Record<string, Choices>;
}

export const remembered = (): Partial<Remembered> => savedState<Remembered>('new-agent');

/** The defaults from Settings win over what the user chose last time. */
export function choicesFor({ id, views, modes }: ProviderInfo): Choices & { isModePicked: false } {
  const { defaultView, defaultMode } = useHost.getState().preferences;
  const { model = '', effort = '', account = '', mode = 'ask', view = views[0] } = remembered().choices?.[id] ?? {};
  const fromSettings = modes.find((offered) => offered === defaultMode);
  return {
    model,
    effort,
    account,
    mode: fromSettings ?? mode,
    worktreeMode: fromSettings ?? remembered().choices?.[id]?.worktreeMode,
    isModePicked: false,
    view: views.find((offered) => offered === defaultView) ?? view,
  };
}

/** `picked` is a mode that the user has picked where the sandbox was the default. Only that replaces the default. */
export function remember(provider: string, { model, effort, account, mode, view }: Choices, picked?: Mode): void {
  const worktreeMode = picked ?? remembered().choices?.[provider]?.worktreeMode;
  // Full access is never a default.
  const choices = {
    ...remembered().choices,
    [provider]: {
      model,
      effort,
      account,
      view,
      mode: mode === 'full' ? 'ask' : mode,
      worktreeMode: worktreeMode === 'full' ? undefined : worktreeMode,
    },
  };
  saveState('new-agent', { provider, choices });
}
