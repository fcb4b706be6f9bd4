import type { Access } from './schemas';

/** Stands for every peer that has no access of its own. */
export const ANY_PEER = '*';
export const DEFAULT_ACCESS: Access = { may: ['look'], mode: 'ask' };

export const accessOf = (all: Record<string, Access>, peer: string): Access =>
  (Object.hasOwn(all, peer) ? all[peer] : all[ANY_PEER]) ?? DEFAULT_ACCESS;

/** Without a workspace, it asks whether the peer may look at all of them. */
export const mayLook = ({ may, workspaces }: Access, workspaceId: string | undefined): boolean =>
  may.includes('look') && (workspaces?.includes(workspaceId ?? '') ?? true);
