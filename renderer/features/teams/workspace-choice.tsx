import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { lastFocusedAgentId } from '../../shell/on-screen';
import { findAgent, useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { Choice } from '../../ui/field';

const ALL = 'all';

const useTrusted = (): Workspace[] =>
  useHost(useShallow(({ workspaces }) => workspaces.filter(({ trusted }) => trusted)));

/**
 * The workspace id for a task or a post, where null means all. Until one is `chosen`, it is the workspace of the agent
 * that was focused on mount, so that switching tabs does not redirect half-written text.
 */
export function useWorkspaceId(chosen: string | null | undefined): string | null | undefined {
  const workspaces = useTrusted();
  const [first] = useState(() => findAgent(lastFocusedAgentId(useLayout.getState()))?.workspaceId);
  if (chosen === null) return null;
  return (workspaces.find(({ id }) => id === (chosen ?? first)) ?? workspaces[0])?.id;
}

interface Props {
  workspaceId: string | null | undefined;
  onChange(workspaceId: string | null): void;
}

export function WorkspaceChoice({ workspaceId, onChange }: Props): ReactNode {
  const workspaces = useTrusted();
  const isInMesh = useHost(({ mesh }) => mesh !== undefined);
  if (workspaces.length < (isInMesh ? 1 : 2)) return null;
  const labelOf = ({ id, name, path }: Workspace): string =>
    workspaces.some((other) => other.id !== id && other.name === name) ? `${name} (${path})` : name;
  return (
    <Choice
      label="Workspace"
      value={workspaceId ?? ALL}
      choices={[...workspaces.map((each) => [each.id, labelOf(each)] as const), [ALL, 'All workspaces']]}
      onChange={(id) => onChange(id === ALL ? null : id)}
    />
  );
}
