// What a user or an agent can do next. Each step compares the outcome that Muster reports with git and the files,
// and returns the agent whose work it may have put on the base.
import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { killHost } from '../scripted.ts';
import { IN_PLACE, IN_WORKTREES, LINES, linesOf } from './world.ts';

const inWorktree = fc.constantFrom(...IN_WORKTREES);
const anyAgent = fc.constantFrom(...IN_WORKTREES, ...IN_WORKTREES, IN_PLACE);
/** One in six is cut off by a kill of the host. */
const killAfterMs = fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, { arbitrary: fc.nat(400), weight: 1 });
const change = fc.record({
  how: fc.constantFrom('replace', 'replace', 'replace', 'insert', 'insert', 'add', 'binary', 'delete'),
  path: fc.constantFrom('a.txt', 'a.txt', 'b.txt'),
  at: fc.integer({ min: 1, max: LINES }),
});

/** The shell that makes a change. */
function commandFor(world, author, { how, path, at }) {
  if (how === 'delete') return `rm -f ${path}`;
  const line = world.newLine(author);
  const orAppend = `; grep -qs '${line}' ${path} || echo '${line}' >> ${path}`;
  return {
    replace: `sed -i '${at}s/^<[a-z].*/${line}/' ${path}${orAppend}`,
    insert: `sed -i '${at}i ${line}' ${path}${orAppend}`,
    add: `echo '${line}' > new-${world.count}.txt`,
    binary: `printf '\\0${line}\\n' > c.bin`,
  }[how];
}

const shell = (world, cwd, command) =>
  execFileSync('bash', ['-c', command], { cwd, env: world.rig.env, stdio: 'pipe' });

const differing = (before = {}, after = {}) =>
  Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .sort();

/** Notes the lines that were removed in an agent's folder on purpose. */
function noteRemoved(world, agent, before) {
  const removed = linesOf(before[agent]).difference(linesOf(world.files()[agent]));
  // To replace a binary file in an open merge is to resolve its conflict.
  const isResolved =
    agent !== IN_PLACE && world.mergeHead(agent) && before[agent]['c.bin'] !== world.files()[agent]['c.bin'];
  world.own[agent] = world.own[agent].union(removed).union(isResolved ? world.linesOnBase('c.bin') : new Set());
  return removed;
}

function requireUnchanged(world, before, ...except) {
  const others = (files) => Object.entries(files).filter(([name]) => !except.includes(name));
  deepStrictEqual(others(world.files()), others(before), 'Files have changed that the outcome does not tell of');
}

/** Runs an operation that must change no file if it fails, and only the folders of `writes` if it succeeds. */
async function operation(world, command, input, { killAfterMs, writes = [input.agent] }) {
  const [before, base] = [world.files(), world.base()];
  const { result, error } = await world.operate(command, input, killAfterMs);
  requireUnchanged(world, before, ...(error ? [] : writes));
  if (error || command !== 'land.start') strictEqual(world.base(), base, `${command} has moved the base`);
  return { result, error, before, base };
}

async function rewrite(world, command, input, options) {
  const { result, before, error } = await operation(world, command, input, options);
  const changed = differing(before[input.agent], world.files()[input.agent]);
  if (result) deepStrictEqual(result.files.toSorted(), changed, `${command} names other files than it changed`);
  return { result, before, error };
}

async function turn(world, agent, command, killAfterMs) {
  const before = world.files();
  await world.host.send(agent, `$ ${command}`);
  if (killAfterMs !== undefined) {
    await delay(killAfterMs / 4);
    await killHost(world.rig);
    // A launch that was cut off leaves the queue paused, for the user to resume.
    await world.host.call('agent.resume', { agent });
  }
  await world.host.wait(agent, 'idle');
  noteRemoved(world, agent, before);
}

function requireLanded(world, { commit, files }, base, shown) {
  const paths = world.git(world.rig.shop, ['diff', '--name-only', base, 'main']).split('\n');
  deepStrictEqual(
    [commit, files.toSorted()],
    [world.base(), paths],
    'The landing tells of something else than git has',
  );
  ok(world.attempt(world.rig.shop, ['merge-base', '--is-ancestor', base, 'main']) === '', 'The base was rewritten');
  strictEqual(world.attempt(world.rig.shop, ['grep', '-lE', '^(<{7}|>{7})', 'main']), undefined, 'Markers have landed');
  world.requireShown(shown, base, 'main', world.onBase);
}

/** By name: how likely it is, its arguments, and what it does. */
export const STEPS = {
  turn: [
    7,
    { agent: anyAgent, change, commits: fc.constantFrom(false, false, false, true), killAfterMs },
    async (world, { agent, change, commits, killAfterMs }) => {
      const mayCommit = commits && agent !== IN_PLACE && !world.mergeHead(agent);
      await turn(
        world,
        agent,
        commandFor(world, agent, change) + (mayCommit ? '; git add -A; git commit -m Own' : ''),
        killAfterMs,
      );
    },
  ],

  handEdit: [
    2,
    { agent: anyAgent, change },
    (world, { agent, change }) => {
      const before = world.files();
      shell(world, world.folders[agent], commandFor(world, agent, change));
      // What the user overwrites by hand is not Muster's to keep.
      world.written = world.written.difference(noteRemoved(world, agent, before));
    },
  ],

  /** The user commits all that is in the checkout, with a change of a colleague's on top. */
  commitOnBase: [
    3,
    { change },
    (world, { change }) => {
      const commit = 'git add -A; git commit --allow-empty -m Colleague-$RANDOM';
      shell(world, world.rig.shop, commit);
      const before = world.files();
      shell(world, world.rig.shop, `${commandFor(world, 'colleague', change)}; ${commit}`);
      noteRemoved(world, IN_PLACE, before);
      return IN_PLACE;
    },
  ],

  /** The user takes the last commit off the base, which agents may have by now. */
  rewriteBase: [
    2,
    {},
    (world) => {
      const before = world.files();
      world.dropped.push(world.base());
      shell(world, world.rig.shop, 'git reset --hard HEAD~');
      world.written = world.written.difference(noteRemoved(world, IN_PLACE, before));
      return IN_PLACE;
    },
  ],

  land: [
    4,
    { agent: inWorktree, strategy: fc.constantFrom('merge', 'squash', 'rebase'), killAfterMs },
    async (world, { agent, strategy, killAfterMs }) => {
      const shown = await world.shown(agent);
      const { result, base } = await operation(
        world,
        'land.start',
        { agent, strategy, tree: shown.to },
        { killAfterMs, writes: [agent, IN_PLACE] },
      );
      if (result) requireLanded(world, result, base, shown);
      return agent;
    },
  ],

  /** A message arrives while the landing is under way. */
  landAndSend: [
    1,
    { agent: inWorktree, afterMs: fc.nat(200) },
    async (world, { agent, afterMs }) => {
      const [shown, base] = [await world.shown(agent), world.base()];
      const landing = world.operate('land.start', { agent, tree: shown.to });
      await delay(afterMs);
      await world.host.turn(agent, `$ ${commandFor(world, agent, { how: 'add' })}`);
      const { result } = await landing;
      if (result) requireLanded(world, result, base, shown);
      else strictEqual(world.base(), base);
      return agent;
    },
  ],

  update: [
    4,
    { agent: inWorktree, handBack: fc.constantFrom(true, true, false), killAfterMs },
    async (world, { agent, handBack, killAfterMs }) => {
      const wasOpen = world.mergeHead(agent);
      const { result, base } = await operation(world, 'land.update', { agent, handBack }, { killAfterMs });
      await world.host.wait(agent, 'idle', 'asleep');
      const git = (...args) => world.attempt(world.folders[agent], args);
      if (result?.conflicts.length === 0)
        deepStrictEqual([git('merge-base', 'main', 'HEAD'), git('status', '--short')], [base, '']);
      else if (result && !wasOpen && world.mergeHead(agent))
        deepStrictEqual(
          [world.mergeHead(agent), git('diff', '--name-only', '--diff-filter=U').split('\n')],
          [base, result.conflicts.toSorted()],
        );
    },
  ],

  resolve: [
    3,
    { agent: inWorktree, by: fc.constantFrom('agent', 'agent', 'mine', 'theirs'), killAfterMs },
    async (world, { agent, by, killAfterMs }) => {
      if (by === 'agent' || !world.mergeHead(agent))
        return turn(world, agent, "sed -i -E '/^(<{7}|={7}|>{7})/d' *.txt", killAfterMs);
      const { result } = await operation(world, 'land.resolve', { agent, take: by }, { killAfterMs });
      // The user has chosen against the base's version of these files.
      if (result && by === 'mine') world.own[agent] = world.own[agent].union(world.linesOnBase(...result.files));
    },
  ],

  undo: [
    4,
    { agent: anyAgent, force: fc.boolean(), thenRedo: fc.boolean(), killAfterMs },
    async (world, { agent, force, thenRedo, killAfterMs }) => {
      const { result, before } = await rewrite(world, 'turn.undo', { agent, force }, { killAfterMs });
      // In the user's own checkout a forced undo may overwrite anything, and only the user commits that.
      if (force && agent === IN_PLACE) noteRemoved(world, agent, before);
      if (!result || !thenRedo) return;
      await rewrite(world, 'turn.redo', { agent, checkpoint: result.checkpoint, force: true }, {});
      requireUnchanged(world, before);
    },
  ],

  redo: [
    2,
    { agent: anyAgent, force: fc.boolean(), killAfterMs },
    async (world, { agent, force, killAfterMs }) => {
      const { before } = await rewrite(world, 'turn.redo', { agent, force }, { killAfterMs });
      if (force && agent === IN_PLACE) noteRemoved(world, agent, before);
    },
  ],

  revert: [
    2,
    {
      agent: anyAgent,
      scope: fc.constantFrom('base', 'unreviewed'),
      pick: fc.nat(),
      isHunk: fc.boolean(),
      killAfterMs,
    },
    async (world, { agent, scope, pick, isHunk, killAfterMs }) => {
      const { from, to, files } = await world.shown(agent, scope);
      if (files.length === 0) return;
      const { path, oldPath } = files[pick % files.length];
      const range = { agent, from, to, path, oldPath };
      const { lines, ...hunk } = (await world.host.call('review.file', range)).hunks?.[0] ?? {};
      await rewrite(world, 'review.revert', { ...range, hunk: isHunk && lines ? hunk : undefined }, { killAfterMs });
    },
  ],

  finishReview: [
    1,
    { agent: anyAgent },
    async (world, { agent }) => {
      const { to, base } = await world.shown(agent);
      await world.host.call('review.finish', { agent, to, base });
      deepStrictEqual((await world.shown(agent, 'unreviewed')).files, []);
    },
  ],

  remove: [
    1,
    { agent: anyAgent, killAfterMs },
    async (world, { agent, killAfterMs }) => {
      const [mergeHead, rows] = [agent !== IN_PLACE && world.mergeHead(agent), await world.host.lines(agent)];
      const { result, before } = await operation(
        world,
        'agent.remove',
        { agent },
        { killAfterMs, writes: agent === IN_PLACE ? [] : [agent] },
      );
      const isListed = (await world.host.call('agent.list')).some(({ name }) => name === agent);
      strictEqual(isListed, !result);
      if (!result) return;
      if (agent !== IN_PLACE) strictEqual(world.files()[agent], undefined);
      world.archived[agent] = { files: before[agent], mergeHead, rows };
    },
  ],

  restore: [
    3,
    { killAfterMs },
    async (world, { killAfterMs }) => {
      const [agent, { files, mergeHead, rows }] = Object.entries(world.archived)[0];
      const { error } = await operation(
        world,
        'archive.restore',
        { archive: agent },
        { killAfterMs, writes: agent === IN_PLACE ? [] : [agent] },
      );
      strictEqual(error?.message, undefined);
      delete world.archived[agent];
      if (agent !== IN_PLACE) deepStrictEqual([world.files()[agent], world.mergeHead(agent)], [files, mergeHead]);
      deepStrictEqual((await world.host.lines(agent)).slice(0, rows.length), rows);
    },
  ],

  kill: [
    1,
    {},
    async (world) => {
      const before = world.files();
      await killHost(world.rig);
      requireUnchanged(world, before);
    },
  ],
};
