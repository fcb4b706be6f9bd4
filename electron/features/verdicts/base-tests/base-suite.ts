// Builds the tree that has the agent's code, with the base's own tests and the base's settings of the check.
import { posix } from 'node:path';
import { saveBlob } from '../../../git/diff';
import type { Git } from '../../../git/run';
import { absentEntry, type TreeEntry, treeWith } from '../../../git/trees';
import { encodePath } from '../../../platform/path-bytes';
import type { Change, FileChange } from '../flags/change';
import { isCheckConfig, isTest } from '../flags/paths';
import { isManifest, restoreManifest } from './manifests';
import { Renames } from './renames';
import { readRunner } from './runner-files';

const PACKAGE_FILE = /\/(package\.json|pyproject\.toml|Cargo\.toml|go\.mod)$/;

const EXPECTED_FAILURE =
  /^[ \t]*@(pytest\.mark\.xfail|unittest\.expectedFailure)(\(.*\)|\(\n[\s\S]*?\n[ \t]*\))?\r?\n|(?<=\b(it|test))\.(fails|failing)\b/gm;

/** A test that is marked as failing fails once its bug is fixed. Where the agent took such marks off, so is it here. */
function withoutDroppedMarks(text: string, { status, after }: FileChange): string {
  return status === 'deleted' ? text : text.replace(EXPECTED_FAILURE, (mark) => (after.includes(mark) ? mark : ''));
}

export interface BaseSuite {
  /** The agent's own tree, if the change touches no test and nothing that runs one. */
  tree: string;
  /** The base's tests had to be given new names or imports. */
  isRenamed: boolean;
  /** It only lacks the files that the agent has added. */
  isOnlyWithoutAdded: boolean;
}

export async function buildBaseSuite(git: Git, change: Change, folder: string, check: string): Promise<BaseSuite> {
  const { from, to, files } = change;
  const runner = await readRunner(git, from, folder, check);
  const judges = (path: string): boolean => isTest(path) || isCheckConfig(path) || runner.runs(path);
  // A new package has no tests on the base, and its own script would fail for want of any.
  const newPackages = files.flatMap(({ path, status }) =>
    status === 'added' && PACKAGE_FILE.test(path) && !judges(path) ? `${posix.dirname(path)}/` : [],
  );
  const hasOldFiles = async (prefix: string): Promise<boolean> =>
    (await git.lines(['--literal-pathspecs', 'ls-tree', '--name-only', from, '--', prefix])).length > 0;
  const kept: string[] = [];
  for (const prefix of newPackages) if (!(await hasOldFiles(prefix))) kept.push(prefix);

  const renames = files.some(({ path, status }) => status !== 'added' && isTest(path)) && new Renames(files);
  const [removed, restored]: [TreeEntry[], TreeEntry[]] = [[], []];
  let isRenamed = false;
  const restore = async ({ path, oldPath = path, oldMode, oldId, before }: FileChange, text: string): Promise<void> => {
    const id = text === before ? oldId : await saveBlob(git, Buffer.from(text).toString('latin1'));
    restored.push({ path: encodePath(oldPath), mode: oldMode, id });
  };
  for (const file of files.filter(({ path }) => !kept.some((prefix) => path.startsWith(prefix)))) {
    const { path, oldPath = path, status, before, after, id } = file;
    const name = posix.basename(path);
    if (status === 'changed' && isManifest(name) && !isTest(path)) {
      const text = restoreManifest(name, before, after, runner.commands);
      if (text !== after) await restore(file, text);
      continue;
    }
    if (status !== 'deleted' && judges(path) && (status === 'added' || judges(oldPath)))
      removed.push(absentEntry(encodePath(path), id));
    if (status === 'added' || !judges(oldPath)) continue;
    const text = renames && isTest(oldPath) ? renames.applyTo(file) : before;
    isRenamed ||= text !== before;
    await restore(file, withoutDroppedMarks(text, file));
  }
  return {
    tree: await treeWith(git, to, [...removed, ...restored]),
    isRenamed,
    isOnlyWithoutAdded: restored.length === 0,
  };
}
