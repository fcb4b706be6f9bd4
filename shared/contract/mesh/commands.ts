import { z } from 'zod';
import { MODES } from '../agents/constants';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, confirmedSchema, noInput, objectId, absolutePathSchema as path } from '../fields';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { ANY_PEER } from './access';
import { guestSchema, meshNameSchema } from './inputs';
import { PEER_PERMISSIONS } from './permissions';
import { type MeshView, meshStatusSchema, meshViewSchema, packedSchema, presenceSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    /** Without `mesh`, this host has left it. */
    mesh: { mesh?: MeshView };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof meshSnapshot> {}
}

export const meshSnapshot = snapshotPart({ mesh: meshViewSchema.optional() }, {});

const peer = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}(@guest)?$/, 'must be the name of a host, or NAME@guest');
const space = meshNameSchema.optional();
const allowedSubjects = z.object({ allow: z.array(z.string()) });

export const getStatus = command('mesh.status', { input: noInput, output: meshStatusSchema });

/**
 * Creates a space on this machine's server, and joins it unless this host is in one. Called again, it changes how the
 * server listens.
 */
export const init = command('mesh.init', {
  input: z.strictObject({
    space: meshNameSchema.default('muster'),
    name: meshNameSchema.optional(),
    isOpen: z.boolean().default(false),
    listen: z.string().trim().max(300).optional(),
    /** Where other machines find the server. */
    url: z.string().trim().max(300).optional(),
    tls: z.strictObject({ cert: path, key: path, ca: path.optional() }).optional(),
  }),
  output: meshStatusSchema,
});

/** The command line that runs the server in the foreground. */
export const getServerCommand = command('mesh.serverCommand', {
  input: noInput,
  output: z.object({ file: z.string(), args: z.array(z.string()) }),
});

/** Waits for the server to answer, and creates the streams of its spaces. */
export const prepare = command('mesh.prepare', { input: noInput, output: meshStatusSchema });

/** Runs the server as a detached process, so that it outlives this host. */
export const serve = command('mesh.serve', { input: noInput, output: meshStatusSchema });

export const stopServer = command('mesh.stopServer', { input: noInput, output: meshStatusSchema });

export const invite = command('mesh.invite', {
  input: z.strictObject({ name: meshNameSchema, space, file: path, guest: guestSchema.optional() }),
  output: z.object({ name: z.string(), space: z.string(), file: z.string() }),
});

export const revoke = command('mesh.revoke', {
  input: z.strictObject({ name: peer, space }),
  output: meshStatusSchema,
});

/** The least NATS permissions that a member needs, for a server that Muster does not configure. */
export const getPermissions = command('mesh.permissions', {
  input: z.strictObject({ name: meshNameSchema, space: meshNameSchema, guest: guestSchema.optional() }),
  output: z.object({ publish: allowedSubjects, subscribe: allowedSubjects }),
});

/** Joins with an invitation, or with a server's `url` and that server's own `credentials`. */
export const join = command('mesh.join', {
  input: z.strictObject({
    invitation: path.optional(),
    url: z.string().trim().max(4000).optional(),
    credentials: path.optional(),
    ca: path.optional(),
    space,
    name: meshNameSchema.optional(),
  }),
  output: meshStatusSchema,
});

/** Fails with `needs-confirmation` while something has not reached the server. */
export const leave = command('mesh.leave', {
  input: z.strictObject({ confirmed: z.boolean().default(false) }),
  output: meshStatusSchema,
});

/** Takes an offline peer off the roster. */
export const forget = command('mesh.forget', { input: z.strictObject({ peer }), output: meshStatusSchema });

export const allow = command('mesh.allow', {
  input: z.strictObject({
    peer: z.union([z.literal(ANY_PEER), peer], 'must be the name of a host, NAME@guest or *'),
    /** Null removes the peer's own entry, so that it gets the access of `*`. */
    access: z
      .strictObject({
        may: z.array(z.enum(PEER_PERMISSIONS)),
        /** Null means all. If left out, this and the mode stay as they were. */
        workspaces: z.array(z.string()).nullish(),
        mode: z.enum(MODES).optional(),
      })
      .nullable(),
  }),
  output: meshStatusSchema,
});

export const setSshDestination = command('mesh.ssh', {
  input: z.strictObject({
    peer,
    destination: z
      .string()
      .trim()
      .max(300)
      .regex(/^(\w[\w@.:/%[\]-]*)?$/, 'must be such as user@machine or ssh://user@machine:2222'),
  }),
  output: meshStatusSchema,
});

/** This host's whole presence, as far as the caller may see it. */
export const getPresence = command('mesh.presence', {
  input: noInput,
  output: presenceSchema,
  access: { peer: 'any' },
});

/** The agent's work as one commit, with the objects that the `known` commits lack. */
export const packBranch = command('branch.pack', {
  input: z.strictObject({ agent, known: z.array(objectId).max(1000) }),
  output: packedSchema,
  access: { peer: 'look' },
});

/**
 * Brings a remote agent's work into a worktree here, and returns a shell in that worktree, which can be landed. Running
 * a setup command must be `confirmed`.
 */
export const bringBranch = command('branch.bring', {
  input: z.strictObject({ agent, cwd: path.optional(), id: z.uuid().optional(), confirmed: confirmedSchema }),
  output: agentSchema.extend({ leftOut: z.array(z.string()) }),
  access: { remote: 'look' },
});
