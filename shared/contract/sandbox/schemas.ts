import { z } from 'zod';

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

export const REFUSAL_KINDS = ['host', 'port', 'read', 'write', 'socket', 'docker', 'ssh-agent'] as const;

/** Something that a sandbox refused. This is a stored format. */
export const refusalSchema = z.object({
  kind: z.enum(REFUSAL_KINDS),
  /** A host, a port's number, or the real path of a file, a folder or a socket. */
  target: z.string(),
  /** For a write to a path that does not exist: the command wanted to make a folder there. */
  isFolder: z.boolean().optional(),
});
export type Refusal = z.infer<typeof refusalSchema>;
