// The agents of the released home that work in worktrees.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { until } from './user.ts';

const startInWorktree = async (user, name, provider, view = 'chat') =>
  (await user.start(name, provider, '--worktree', '--mode', 'edits', '--view', view)).cwd;

const setLine = (number, text) => ({ run: `sed -i '${number}s/.*/${text}/' list.txt` });

/** Four turns and a revert. The second and third change a private file with CRLF line ends, and the last is undone. */
export async function addCheckpoints(rig, user) {
  const agent = 'turns';
  await startInWorktree(user, agent, 'claude');
  await user.turn(agent, 'Change two lines', setLine(2, 'second'), setLine(28, 'nearly last'));
  await user.turn(agent, 'Add a private file', {
    run: "printf 'one\\r\\ntwo\\r\\n' > private.txt && chmod 640 private.txt",
  });
  await user.turn(agent, 'Rewrite the private file', {
    run: "printf 'three\\n' > private.txt && chmod 755 private.txt",
  });

  const { from, to } = await rig.muster('diff', agent, '--stat');
  const file = { agent, from, to, path: 'list.txt' };
  const { lines: _, ...hunk } = (await user.call('review.file', file)).hunks[1];
  await user.call('review.revert', { ...file, hunk });

  await user.turn(agent, 'Swap the readme for notes', { run: 'rm README.md && echo notes > notes.txt' });
  await rig.muster('undo', agent);
  await rig.muster('stop', agent);
}

/** A finished review, the changes that its comment led to, a comment that is not sent yet, and a reviewer. */
export async function addReview(rig, user) {
  const agent = 'reviewed';
  const cwd = await startInWorktree(user, agent, 'codex');
  const write = (path, text) => ({ write: { path: join(cwd, path), text } });
  const comment = (path, code, text) =>
    user.call('review.comment', { agent, id: randomUUID(), path, line: 1, isOld: false, code, text });
  await user.turn(agent, 'Write the prices and hours', write('prices.txt', 'tea 3\n'), write('hours.txt', '9 to 5\n'));

  const { to, files } = await rig.muster('diff', agent, '--stat');
  for (const { path, id } of files) await user.call('review.markViewed', { agent, path, id, isViewed: true });
  await comment(
    'prices.txt',
    'tea 3',
    rig.model.script('Tea costs four', [{ edit: { path: join(cwd, 'prices.txt'), from: 'tea 3', to: 'tea 4' } }]),
  );
  await user.call('review.finish', { agent, to });
  await user.call('review.send', { agent });
  await user.settled(agent);
  await comment('hours.txt', '9 to 5', 'We close at six');

  rig.model.script('Review the changes', [{ text: 'The hours lack a day' }]);
  const reviewer = await user.call('review.ask', { agent, provider: 'claude' });
  await user.settled(reviewer.name);
  for (const name of [agent, reviewer.name]) await rig.muster('stop', name);
}

export async function addLanded(rig, user) {
  await startInWorktree(user, 'landed', 'claude', 'terminal');
  await user.turn('landed', 'Write the first part', { run: 'echo first > first.txt' });
  await rig.muster('land', 'landed');
  await user.turn('landed', 'Write the second part', { run: 'echo second > second.txt' });
  await rig.muster('stop', 'landed');
}

/** The agent has answered the hand-back without resolving anything. */
export async function addConflict(rig, user) {
  await startInWorktree(user, 'conflicted', 'codex', 'terminal');
  await user.turn('conflicted', 'Change the middle', setLine(15, 'from the agent'));
  const list = rig.read('shop/list.txt').replace('line 15', 'from the user');
  rig.commit(rig.shop, { 'list.txt': list }, 'Change the middle too');
  await rig.muster('update', 'conflicted', '--hand-back');
  await user.settled('conflicted');
  await rig.muster('stop', 'conflicted');
}

/** Afterwards only Muster's own refs hold the agent's commit and files. */
export async function addArchive(rig, user) {
  await startInWorktree(user, 'archived', 'claude');
  const { git } = await user.turn(
    'archived',
    'Remember the lynx',
    { run: 'echo committed > committed.txt && git add committed.txt && git commit -qm "Unpushed work"' },
    { run: 'echo uncommitted >> committed.txt && echo untracked > untracked.txt && chmod 600 untracked.txt' },
    { text: 'Left it half done' },
  );
  await rig.muster('rm', 'archived', '--yes');
  rig.git(rig.shop, 'branch', '-D', git.branch);
  rig.git(rig.shop, 'reflog', 'expire', '--expire=now', '--all');
  rig.git(rig.shop, 'gc', '--prune=now');
}

/** Claude Code passes the race's own check and Codex fails it, so the shell of that check stays on the roster. */
export async function addRace(rig, user) {
  const prompt = rig.model.script('Sign the entry', [{ run: 'basename "$PWD" > entry.txt' }]);
  const check = 'tr a-z A-Z < entry.txt && grep -q claude entry.txt';
  const flags = ['--cwd', rig.shop, '--mode', 'edits', '--view', 'chat', '--check', check];
  const entrants = await rig.muster('race', 'race', '--providers', 'claude,codex', '--prompt', prompt, ...flags);
  const checks = async () =>
    (await user.call('race.standings', { race: 'race' })).map((standing) => standing.check).join();
  await until(async () => (await checks()) === 'passed,failed');
  for (const { name } of entrants) await rig.muster('stop', name);
}

/** It has run once, and is next due in about twelve hours. */
export async function addSchedule(rig, user) {
  const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  const prompt = rig.model.script('Check the stock', [{ text: 'The stock is fine' }]);
  const flags = ['--cwd', rig.shop, '--provider', 'claude', '--mode', 'plan', '--prompt', prompt];
  await rig.muster('schedule', 'add', 'daily', '--cron', cron, '--timezone', 'UTC', ...flags);
  const { runs } = await rig.muster('schedule', 'run', 'daily');
  await user.settled(runs[0].agent);
}
