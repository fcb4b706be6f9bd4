// Other hosts, as this one knows them.
import type { Mode } from './agent';

export const PEER_PERMISSIONS = ['look', 'send', 'answer', 'start', 'stop', 'remove', 'attach'] as const;
export type PeerPermission = (typeof PEER_PERMISSIONS)[number];

export const PERMISSION_LABELS: Record<PeerPermission, string> = {
  look: 'read transcripts and changes',
  send: 'send messages, posts and tasks, and interrupt',
  answer: 'answer requests',
  start: 'start and resume agents',
  stop: 'stop agents',
  remove: 'remove agents',
  attach: 'use terminals',
};

/** What a peer may do on a host. */
export interface Access {
  may: PeerPermission[];
  /** Their ids. Without them, all. */
  workspaces?: string[];
  /** The widest mode of an agent that it starts or drives. */
  mode: Mode;
}

/** Stands for every peer that has no access of its own. */
export const ANY_PEER = '*';
export const DEFAULT_ACCESS: Access = { may: ['look'], mode: 'ask' };

export const accessOf = (all: Record<string, Access>, peer: string): Access =>
  (Object.hasOwn(all, peer) ? all[peer] : all[ANY_PEER]) ?? DEFAULT_ACCESS;

/** With no workspace, at all of them. */
export const mayLook = ({ may, workspaces }: Access, workspaceId: string | undefined): boolean =>
  may.includes('look') && (workspaces?.includes(workspaceId ?? '') ?? true);

export interface PeerWorkspace {
  id: string;
  name: string;
  path: string;
  branch?: string;
  /** Workspaces that share one of these keys are one repository. An older host tells none. */
  repository?: string[];
}

/** Another host, or as `name@guest` an agent outside Muster. */
export interface Peer {
  name: string;
  isOnline: boolean;
  /** When it was last heard, if it is offline. */
  lastSeenAt?: number;
  workspaces: PeerWorkspace[];
  /** What it lets this host do. */
  access: Access;
}

export interface Membership {
  space: string;
  /** This host's. */
  name: string;
  servers: string[];
  isConnected: boolean;
  /** Why it is not connected, or what else is wrong. */
  problem?: string;
}

/** This host's place in a mesh. */
export interface MeshView extends Membership {
  peers: Peer[];
}

export interface SpaceInfo {
  name: string;
  isOpen: boolean;
  members: string[];
}

/** The server that `mesh init` has configured here. */
export interface ServerInfo {
  url: string;
  config: string;
  /** Absent while it does not run. */
  pid?: number;
  spaces: SpaceInfo[];
}

export interface MeshStatus {
  mesh?: MeshView;
  server?: ServerInfo;
  /** What this host lets its peers do. */
  access: Record<string, Access>;
  /** By peer, what `ssh` is given in place of its name. */
  ssh: Record<string, string>;
  /** The messages, posts and tasks that the server does not have yet. */
  unsent: number;
  /** The web console's address, while it is on. */
  console?: string;
}
