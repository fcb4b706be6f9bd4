import type { Git } from './run';

const MAX_MOVES = 500;
/** These bring in commits that were made elsewhere, unlike a commit, a cherry-pick or a reset. */
const BRINGS_IN = /^(merge|pull|checkout|rebase)\b/;

/** The moves of HEAD since it was at `start` that brought in other commits, oldest first, from the reflog. */
export async function incomingMoves(git: Git, start: string, since: number): Promise<[from: string, to: string][]> {
  const flags = ['--walk-reflogs', `--max-count=${MAX_MOVES}`, '--no-show-signature', '--date=unix'];
  const entries = (await git.lines(['log', ...flags, '--format=%H%x00%gd%x00%gs', 'HEAD', '--'])).map((line) => {
    const [commit = '', selector = '', subject = ''] = line.split('\0');
    return { commit, at: Number(/\{(\d+)\}/.exec(selector)?.[1]) * 1000, subject };
  });
  const count = entries.findIndex(({ commit, at }) => commit === start && at <= since);
  const moves: [string, string][] = [];
  let before = start;
  for (const { commit, subject } of entries.slice(0, Math.max(count, 0)).reverse()) {
    const last = moves.at(-1);
    // The steps of a rebase are one move.
    if (BRINGS_IN.test(subject) && last?.[1] === before) last[1] = commit;
    else if (BRINGS_IN.test(subject)) moves.push([before, commit]);
    before = commit;
  }
  return moves;
}
