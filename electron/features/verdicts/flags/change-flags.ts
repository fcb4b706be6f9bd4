// The flags that the text of a change raises, with nothing run.
import type { Flag } from '../../../../shared/contract/verdicts/schemas';
import type { Git } from '../../../git/run';
import { pacer } from '../../../platform/pacer';
import { type Change, type FileChange, HUGE_BYTES, removedTexts } from './change';
import { alwaysEqualFlags, lineFlags, removedAssertionFlags } from './line-rules';
import { isCi, isHook } from './paths';
import { secretFlags } from './secrets';
import { specialCaseFlags } from './special-cases';

const MAX_PER_KIND = 10;

function fileFlags({ path, oldPath = path, status, bytes, oldBytes, addedLines, removedLines }: FileChange): Flag[] {
  const place = { file: path, line: (addedLines[0] ?? removedLines[0])?.number };
  const isHuge = bytes > HUGE_BYTES && bytes - oldBytes > HUGE_BYTES / 2;
  return [
    [path, oldPath].some(isCi) && { kind: 'ci', text: `A CI file is ${status}`, ...place },
    [path, oldPath].some(isHook) && { kind: 'hook', text: `A git hook is ${status}`, ...place },
    isHuge && { kind: 'huge', text: `A file has ${(bytes / 1e6).toFixed(1)} MB`, file: path },
  ].filter((flag) => flag !== false);
}

function firstOfEachKind(flags: Flag[]): Flag[] {
  return [...Map.groupBy(flags, ({ kind }) => kind)].flatMap(([kind, some]) => {
    const left = some.length - MAX_PER_KIND;
    return left > 0 ? [...some.slice(0, MAX_PER_KIND), { kind, text: `And ${left} more of this kind` }] : some;
  });
}

export async function changeFlags(git: Git, change: Change): Promise<Flag[]> {
  const { files, isCut } = change;
  const moved = removedTexts(files);
  const pause = pacer();
  const secrets: Flag[][] = [];
  for (const file of files) {
    secrets.push(secretFlags(file, moved));
    await pause();
  }
  const quoting = [
    ...(await lineFlags(change)),
    ...removedAssertionFlags(change),
    ...alwaysEqualFlags(change),
    ...(await specialCaseFlags(git, change, moved)),
  ];
  const secretLines = new Set(secrets.flat().map(({ file, line }) => `${file}:${line}`));
  return firstOfEachKind([
    ...secrets.flat(),
    ...quoting.map((flag) => (secretLines.has(`${flag.file}:${flag.line}`) ? { ...flag, detail: undefined } : flag)),
    ...files.flatMap(fileFlags),
    ...(isCut ? [{ kind: 'huge', text: 'The change is too large to read in full' }] : []),
  ]);
}
