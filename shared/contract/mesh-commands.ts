// The commands for the mesh and the web console, as part of the one command table.

import { z } from 'zod';
import { GUESTS } from './address';
import { type Agent, MODES } from './agent';
import { ANY_PEER, type MeshStatus, PEER_PERMISSIONS } from './mesh';
import { agentSchema as agent, absolutePathSchema as path } from './settings';
import { confirmedSchema, handleSchema } from './team-commands';
import { objectId } from './work-commands';

/** The name of a space or a host. */
export const meshNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}$/, 'must be at most 32 letters, digits and dashes')
  .refine((name) => name !== GUESTS, `must not be "${GUESTS}", which stands for agents outside Muster`);

const peer = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}(@guest)?$/, 'must be the name of a host, or NAME@guest');
const space = meshNameSchema.optional();
const guest = z.strictObject({ role: handleSchema.optional(), publish: z.array(handleSchema).max(64).default([]) });
export type Guest = z.output<typeof guest>;

export const meshSchemas = {
  'mesh.status': z.strictObject({}),
  /** Makes a space on this machine's server, and joins it unless this host is in one. Again, it changes how the server listens. */
  'mesh.init': z.strictObject({
    space: meshNameSchema.default('muster'),
    name: meshNameSchema.optional(),
    isOpen: z.boolean().default(false),
    listen: z.string().trim().max(300).optional(),
    /** Where other machines find the server. */
    url: z.string().trim().max(300).optional(),
    tls: z.strictObject({ cert: path, key: path, ca: path.optional() }).optional(),
  }),
  /** What runs the server in the foreground. */
  'mesh.serverCommand': z.strictObject({}),
  /** Waits for the server to answer, and makes its spaces' streams. */
  'mesh.prepare': z.strictObject({}),
  /** Runs the server by itself, so that it outlasts this host. */
  'mesh.serve': z.strictObject({}),
  'mesh.stopServer': z.strictObject({}),
  'mesh.invite': z.strictObject({ name: meshNameSchema, space, file: path, guest: guest.optional() }),
  'mesh.revoke': z.strictObject({ name: peer, space }),
  /** What another server must allow a member, and no more. */
  'mesh.permissions': z.strictObject({ name: meshNameSchema, space: meshNameSchema, guest: guest.optional() }),
  /** By an invitation, or by `url` with that server's own `credentials`. */
  'mesh.join': z.strictObject({
    invitation: path.optional(),
    url: z.string().trim().max(4000).optional(),
    credentials: path.optional(),
    ca: path.optional(),
    space,
    name: meshNameSchema.optional(),
  }),
  /** Fails with `needs-confirmation` while something has not reached the server. */
  'mesh.leave': z.strictObject({ confirmed: z.boolean().default(false) }),
  /** Takes an offline peer off the roster. */
  'mesh.forget': z.strictObject({ peer }),
  /** Null takes a peer's own access away, which leaves it that of any peer. */
  'mesh.allow': z.strictObject({
    peer: z.union([z.literal(ANY_PEER), peer], 'must be the name of a host, NAME@guest or *'),
    access: z
      .strictObject({
        may: z.array(z.enum(PEER_PERMISSIONS)),
        /** Null is all. Left out, this and the mode stay as they were. */
        workspaces: z.array(z.string()).nullish(),
        mode: z.enum(MODES).optional(),
      })
      .nullable(),
  }),
  'mesh.ssh': z.strictObject({
    peer,
    destination: z
      .string()
      .trim()
      .max(300)
      .regex(/^(\w[\w@.:/%[\]-]*)?$/, 'must be such as user@machine or ssh://user@machine:2222'),
  }),
  /** All that this host tells its peers of itself. */
  'mesh.presence': z.strictObject({}),

  /** Opens the agent's terminal at this host's attach endpoint, once. */
  'terminal.ticket': z.strictObject({ agent }),
  /** The agent's work as one commit, with the objects that the `known` commits lack. */
  'branch.pack': z.strictObject({ agent, known: z.array(objectId).max(1000) }),
  /** Brings a remote agent's work into a worktree here. Answers with the shell in it, which can be landed. A setup command must be `confirmed`. */
  'branch.bring': z.strictObject({ agent, cwd: path.optional(), id: z.uuid().optional(), confirmed: confirmedSchema }),

  /** Turns the console on, and gives a link that works once. `origin` is where a tunnel serves it. */
  'console.link': z.strictObject({
    port: z.number('must be from 1 to 65535').int().min(1).max(65_535).optional(),
    origin: z
      .url({ protocol: /^https?$/, error: 'must be an http or https address' })
      .regex(/^[^/]+\/\/[^/?#]+\/?$/, 'must have no path: the console is served at the root')
      .optional(),
  }),
  /** Signs every browser out too. */
  'console.off': z.strictObject({}),
};

export interface Packed {
  commit: string;
  base?: string;
  /** A git pack, in base64. */
  pack: string;
  leftOut: string[];
}

export interface MeshResults {
  'mesh.status': MeshStatus;
  'mesh.init': MeshStatus;
  'mesh.serverCommand': { file: string; args: string[] };
  'mesh.prepare': MeshStatus;
  'mesh.serve': MeshStatus;
  'mesh.stopServer': MeshStatus;
  'mesh.invite': { name: string; space: string; file: string };
  'mesh.revoke': MeshStatus;
  'mesh.permissions': object;
  'mesh.join': MeshStatus;
  'mesh.leave': MeshStatus;
  'mesh.forget': MeshStatus;
  'mesh.allow': MeshStatus;
  'mesh.ssh': MeshStatus;
  'mesh.presence': object;
  'terminal.ticket': { port: number; ticket: string };
  'branch.pack': Packed;
  'branch.bring': Agent & { leftOut: string[] };
  'console.link': { url: string; expiresAt: number };
  'console.off': null;
}
