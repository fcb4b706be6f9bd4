// Other hosts, as this one knows them.
import { z } from 'zod';
import { MODES } from '../agents/constants';
import { agentSchema, noticeSchema } from '../agents/schemas';
import { PEER_PERMISSIONS } from './permissions';

/** What a peer may do on a host. */
export const accessSchema = z.object({
  may: z.array(z.enum(PEER_PERMISSIONS)),
  /** The ids of the workspaces that it may use. Without this, all of them. */
  workspaces: z.array(z.string()).optional(),
  /** The widest mode of an agent that it starts or drives. */
  mode: z.enum(MODES),
});
export type Access = z.infer<typeof accessSchema>;

export const peerWorkspaceSchema = z.object({
  id: z.string(),
  name: z.string(),
  path: z.string(),
  branch: z.string().optional(),
  /** Workspaces that share one of these keys are one repository. An older host sends none. */
  repository: z.array(z.string()).optional(),
});
export type PeerWorkspace = z.infer<typeof peerWorkspaceSchema>;

/** Another host, or as `name@guest` an agent outside Muster. */
export const peerSchema = z.object({
  name: z.string(),
  isOnline: z.boolean(),
  /** When it last sent anything, if it is offline. */
  lastSeenAt: z.number().optional(),
  workspaces: z.array(peerWorkspaceSchema),
  /** What it lets this host do. */
  access: accessSchema,
});
export type Peer = z.infer<typeof peerSchema>;

export const membershipSchema = z.object({
  space: z.string(),
  /** This host's name. */
  name: z.string(),
  servers: z.array(z.string()),
  isConnected: z.boolean(),
  /** Why it is not connected, or what else is wrong. */
  problem: z.string().optional(),
});
export type Membership = z.infer<typeof membershipSchema>;

/** This host's membership of a mesh, and the other members. */
export const meshViewSchema = membershipSchema.extend({ peers: z.array(peerSchema) });
export type MeshView = z.infer<typeof meshViewSchema>;

export const spaceInfoSchema = z.object({ name: z.string(), isOpen: z.boolean(), members: z.array(z.string()) });
export type SpaceInfo = z.infer<typeof spaceInfoSchema>;

/** The server that `mesh init` has configured here. */
export const serverInfoSchema = z.object({
  url: z.string(),
  config: z.string(),
  /** Absent while it does not run. */
  pid: z.number().optional(),
  spaces: z.array(spaceInfoSchema),
});
export type ServerInfo = z.infer<typeof serverInfoSchema>;

export const meshStatusSchema = z.object({
  mesh: meshViewSchema.optional(),
  server: serverInfoSchema.optional(),
  /** What this host lets its peers do. */
  access: z.record(z.string(), accessSchema),
  /** By peer, the destination that `ssh` is given instead of the peer's name. */
  ssh: z.record(z.string(), z.string()),
  /** The messages, posts and tasks that the server does not have yet. */
  unsent: z.number(),
  /** The web console's address, while it is on. */
  console: z.string().optional(),
});
export type MeshStatus = z.infer<typeof meshStatusSchema>;

/** What a host tells its peers about itself. A heartbeat has only the first three fields. */
export const presenceSchema = z.object({
  /** New with each connection. */
  instance: z.string(),
  /** Grows by one with each change, so a peer can tell that it has missed one. */
  revision: z.number(),
  heartbeatMs: z.number(),
  /** `agents` has all of the host's agents, and not just changed ones. */
  isWhole: z.boolean().optional(),
  publicKey: z.string().optional(),
  agents: z.array(agentSchema).optional(),
  removed: z.array(z.string()).optional(),
  workspaces: z.array(peerWorkspaceSchema).optional(),
  access: z.record(z.string(), accessSchema).optional(),
  notices: z.array(noticeSchema.omit({ agentName: true })).optional(),
});
export type HostPresence = z.infer<typeof presenceSchema>;

/** An agent's work as one commit. */
export const packedSchema = z.object({
  commit: z.string(),
  base: z.string().optional(),
  /** A git pack, in base64. */
  pack: z.string(),
  leftOut: z.array(z.string()),
});
export type Packed = z.infer<typeof packedSchema>;
