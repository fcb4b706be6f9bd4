import { useEffect, useState } from 'react';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import type { AgentFileInfo } from '../../../shared/contract/teams/schemas';
import type { DialogState } from '../../shell/dialogs';
import { findProvider, useAgent, useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import type { Adoption } from './adoption';
import type { Draft, Where } from './draft';
import { choicesFor, remembered } from './remembered';

type Opening = Extract<DialogState, { kind: 'new-agent' }>;

interface Form extends Draft {
  /** That of the agent to be, so that a form which outlasts its own start does not start a second one. */
  id: string;
  provider: string;
  cwd: string;
  where?: Where;
  file?: AgentFileInfo;
  adoption?: Adoption;
}

interface NewAgentForm {
  draft: Form;
  change(part: Partial<Form>): void;
  clear(): void;
  /** It opened with what the user had left in it. */
  isRestored: boolean;
}

const keyOf = (subject: string | undefined): string => `new-agent ${subject}`;

/** The workspace whose form was left half filled in, if there is one. `preferred` comes first. */
export function workspaceWithUnsentTask(preferred: string | undefined): string | undefined {
  return [preferred, ...useHost.getState().workspaces.map(({ id }) => id)].find((id) => id && hasUnsent(keyOf(id)));
}

function blankForm({ workspaceId, session, provider: wanted }: Opening): Omit<Form, 'variables'> {
  const { providers, workspaces, preferences } = useHost.getState();
  const provider = (findProvider(wanted) ??
    findProvider(preferences.defaultProvider) ??
    findProvider(remembered().provider) ??
    providers[0]) as ProviderInfo;
  return {
    ...choicesFor(provider),
    ...(session && { model: '', effort: '', account: '', adoption: { session } }),
    id: crypto.randomUUID(),
    provider: provider.id,
    cwd: (workspaces.find(({ id }) => id === workspaceId) ?? workspaces.find(({ trusted }) => trusted))?.path ?? '',
    task: '',
    name: '',
    folders: '',
    args: '',
    options: {},
  };
}

/** All of the form is kept until it is sent, except its variables, which may be secrets. */
export function useNewAgentForm(opening: Opening): NewAgentForm {
  const key = keyOf(opening.session ?? opening.workspaceId);
  const [isRestored] = useState(() => hasUnsent(key));
  const [kept, keep, clear] = useUnsent(
    key,
    () => blankForm(opening),
    ({ task, name, role, folders, args }) => task || name || role || folders || args,
  );
  const hasStarted = useAgent(kept.id) !== undefined;
  useEffect(() => {
    if (hasStarted) clear();
  });
  const [variables, setVariables] = useState('');
  const change = ({ variables: typed, ...part }: Partial<Form>): void => {
    if (typed !== undefined) setVariables(typed);
    keep(part);
  };
  return { draft: { ...kept, variables }, change, clear, isRestored };
}
