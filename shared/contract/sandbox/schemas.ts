import { z } from 'zod';
import { REFUSAL_KINDS } from './constants';

const texts = z.array(z.string()).default([]);

/** What a workspace allows its sandboxes, beyond what every sandbox has. This is a stored format. */
export const allowancesSchema = z.object({
  /** A name, `*.name`, or either with `:port`. */
  hosts: texts,
  /** Of the user's own services on this machine. */
  ports: z.array(z.number()).default([]),
  /** Absolute paths, or paths from `~`. A socket that can be read can be used. */
  read: texts,
  write: texts,
  /** The names of variables that hold credentials. */
  env: texts,
  /** The Docker socket, and every local port, since containers publish theirs there. */
  docker: z.boolean().default(false),
});
export type Allowances = z.infer<typeof allowancesSchema>;

/** Something that a sandbox refused, or that the user allows. This is a stored format. */
export const refusalSchema = z.object({
  kind: z.enum(REFUSAL_KINDS),
  /** A host, a port's number, or the real path of a file, a folder or a socket. */
  target: z.string(),
  /** For a write to a path that does not exist: it is to be a folder. */
  isFolder: z.boolean().optional(),
});
export type Refusal = z.infer<typeof refusalSchema>;

/** One thing that the user allows in a workspace. Docker and the SSH agent have an empty target, as their sockets move. */
export const allowanceSchema = refusalSchema.omit({ isFolder: true });
export type Allowance = z.infer<typeof allowanceSchema>;

export const workspaceAllowanceSchema = allowanceSchema.extend({ workspaceId: z.string() });
export type WorkspaceAllowance = z.infer<typeof workspaceAllowanceSchema>;

/** A refusal as the user sees it. This is a stored format. */
export const shownRefusalSchema = allowanceSchema.extend({
  /** `pending` is allowed, and waits for the agent's next launch. `closed` can never be allowed. */
  state: z.enum(['open', 'pending', 'allowed', 'closed']),
  /** What "Allow for this workspace" allows. For a missing path, that is its first missing part. */
  offer: refusalSchema.optional(),
  /** Why it is `closed`. */
  reason: z.string().optional(),
});
export type ShownRefusal = z.infer<typeof shownRefusalSchema>;

/** A server that an agent's command started. `port` is where the user reaches it. */
const agentServerSchema = z.object({ port: z.number(), program: z.string() });
export type AgentServer = z.infer<typeof agentServerSchema>;

export const agentSandboxSchema = z.object({
  /** How many of its refusals the user could still allow. */
  refusals: z.number(),
  /** The most likely one comes first. Absent on macOS, where a sandbox has no loopback of its own to look at. */
  servers: z.array(agentServerSchema).optional(),
});

export const sandboxStatusSchema = z.object({
  isAvailable: z.boolean(),
  reason: z.string().optional(),
  /** The line that makes it available. */
  command: z.string().optional(),
});
export type SandboxStatus = z.infer<typeof sandboxStatusSchema>;
