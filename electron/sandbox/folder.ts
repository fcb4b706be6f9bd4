// The files of one sandbox, in Muster's data folder. The sandbox itself sees only `temp`, `bin`, `shown` and `own`.
import { join } from 'node:path';

export interface SandboxFolder {
  path: string;
  /** Its temp folder. */
  temp: string;
  /** The scripts through which an agent's commands run. */
  bin: string;
  /** Copies of the user's settings without their credentials. */
  shown: string;
  /** The CLI's own copies of folders that it would share with other sessions. */
  own: string;
  policy: string;
  /** Its runner follows this file, so a change needs no new launch. */
  network: string;
  events: string;
  /** The servers in it that the user can reach. Its runner keeps this up to date. */
  servers: string;
}

export const sandboxFolderAt = (path: string): SandboxFolder => ({
  path,
  temp: join(path, 'tmp'),
  bin: join(path, 'bin'),
  shown: join(path, 'shown'),
  own: join(path, 'own'),
  policy: join(path, 'policy.json'),
  network: join(path, 'network.json'),
  events: join(path, 'events.jsonl'),
  servers: join(path, 'servers.json'),
});

/** `id` is that of the agent or the job. */
export const sandboxesFolder = (home: string): string => join(home, 'sandboxes');

export const sandboxFolder = (home: string, id: string): SandboxFolder =>
  sandboxFolderAt(join(sandboxesFolder(home), id));
