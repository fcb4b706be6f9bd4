import { useEffect, useState } from 'react';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import type { AgentFileInfo } from '../../../shared/contract/teams/schemas';
import type { Dialogs } from '../../shell/dialogs';
import { findProvider, useAgent, useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import type { Adoption } from './adoption';
import type { Draft, Where } from './draft';
import { choicesFor, remembered } from './remembered';

type DialogProps = Dialogs['new-agent'];

interface Form extends Draft {
  /** The id that the new agent will get. A form that is restored after its start then cannot start a second agent. */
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
  /** The form opened with text that the user had left in it. */
  isRestored: boolean;
}

const keyOf = (subject: string | undefined): string => `new-agent ${subject}`;

/** The workspace whose form was left half filled in, if there is one. `preferred` comes first. */
export function workspaceWithUnsentTask(preferred: string | undefined): string | undefined {
  return [preferred, ...useHost.getState().workspaces.map(({ id }) => id)].find((id) => id && hasUnsent(keyOf(id)));
}

function blankForm({ workspaceId, session, provider: wanted }: DialogProps): Omit<Form, 'variables'> {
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
export function useNewAgentForm(props: DialogProps): NewAgentForm {
  const key = keyOf(props.session ?? props.workspaceId);
  const [isRestored] = useState(() => hasUnsent(key));
  const [kept, keep, clear] = useUnsent(
    key,
    () => blankForm(props),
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
