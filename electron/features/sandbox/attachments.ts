// Files that the user attaches for an agent whose sandbox does not show them.
import { randomUUID } from 'node:crypto';
import { cp, lstat, readFile, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { realPathOf } from '../../platform/real-paths';
import { sandboxFolder } from '../../sandbox/folder';
import { accessTo, type FilePolicy, type Policy } from '../../sandbox/policy';
import type { KeptFiles } from '../../store/kept-files';

const MAX_COPY_BYTES = 100_000_000;
const MAX_COPY_FILES = 5000;

const refusal = (path: string, cause: string): MusterError =>
  new MusterError('invalid', `${path} cannot be attached: ${cause}.`);

/** Where each folder of the path really is, and then the file itself, with a link at each place left unresolved. */
const placesOf = (path: string): string[] =>
  path === dirname(path) ? [] : [...placesOf(dirname(path)), join(realPathOf(dirname(path)), basename(path))];

async function copyInto(folder: string, path: string): Promise<string> {
  const copy = join(folder, basename(path));
  let [bytes, count] = [0, 0];
  const filter = async (source: string): Promise<boolean> => {
    const found = await lstat(source);
    bytes += found.size;
    if (bytes > MAX_COPY_BYTES || ++count > MAX_COPY_FILES)
      throw refusal(path, 'the sandbox does not see it, and a copy may have at most 100 MB and 5,000 files');
    return found.isFile() || found.isDirectory() || found.isSymbolicLink();
  };
  try {
    await cp(await realpath(path), copy, { recursive: true, verbatimSymlinks: true, filter });
    return copy;
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

function needsCopy(policy: FilePolicy, path: string): boolean {
  const [real, places] = [realPathOf(path), placesOf(path)];
  const isHidden = (place: string): boolean => accessTo(policy, place) === 'none';
  // The agent may have made that link itself, to be handed what it points to.
  if (isHidden(real) && places.some((place) => accessTo(policy, place) === 'write'))
    throw refusal(path, `it is a link to ${real}, which the sandbox hides`);
  return isHidden(real) || places.some((place) => isHidden(place) && place !== realPathOf(place));
}

/** The paths at which a running sandbox can read these files. What it does not see is copied to the agent's kept files. */
export async function showAttachments(
  { home, files }: { home: string; files: KeptFiles },
  agentId: string,
  paths: string[],
): Promise<string[]> {
  const policy: Policy = JSON.parse(await readFile(sandboxFolder(home, agentId).policy, 'utf8'));
  const hidden = paths.filter((path) => needsCopy(policy.files, path));
  const shown: string[] = [];
  for (const path of paths)
    shown.push(hidden.includes(path) ? await copyInto(files.pathOf(agentId, `attached-${randomUUID()}`), path) : path);
  return shown;
}
