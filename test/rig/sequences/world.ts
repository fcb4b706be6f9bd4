// One repository with three agents, what has been written in it, and what must hold after every step.
// Each line that anyone writes is unique, so a line can be followed through files, commits and Muster's store.
import { deepStrictEqual, notStrictEqual, ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { contents } from '../contents.ts';
import { killHost, SCRIPTED } from '../scripted.ts';
import { shorthand } from '../shorthand.ts';
import { callerOf } from '../socket.ts';

export const IN_WORKTREES = ['one', 'two'];
export const IN_PLACE = 'here';
export const LINES = 9;

export const linesIn = (text) => new Set(text.match(/<\w+ \d+>/g));
export const linesOf = (files) => linesIn(Object.values(files).join('\n'));
const sorted = (lines) => [...lines].sort();

/** What a patch adds and removes. A line that only moved is neither. */
export function effectOf(patch) {
  const side = (sign) =>
    linesIn(
      patch
        .split('\n')
        .filter((line) => line[0] === sign)
        .join('\n'),
    );
  return { added: side('+').difference(side('-')), removed: side('-').difference(side('+')) };
}

export class World {
  count = 0;
  folders = {};
  done = new Set();
  /** The commits that the user has taken off the base. */
  dropped = [];
  /** By agent, its files when it was removed. */
  archived = {};
  /** The lines that must never be lost. */
  written = new Set();
  /** The lines that have left the base, which the user may bring back while an agent still has them. */
  departed = new Set();
  /** By agent, the lines that may leave the base with its work: its own, and those that someone removed there on purpose. */
  own = Object.fromEntries([...IN_WORKTREES, IN_PLACE].map((name) => [name, new Set()]));

  constructor(rig) {
    this.rig = rig;
    this.host = shorthand(callerOf(rig), rig);
  }

  async start(hasCheck) {
    const { rig, host } = this;
    const text = () => `${Array.from({ length: LINES }, () => this.newLine('start')).join('\n')}\n`;
    rig.shop = rig.repository('shop', { 'a.txt': text(), 'b.txt': text(), 'c.bin': `\0${this.newLine('start')}\n` });
    if (hasCheck) rig.commit(rig.shop, { '.muster/workspace.yml': 'check: "true"\n' });
    await rig.muster('ps');
    await host.call('preferences.set', SCRIPTED);
    for (const name of [...IN_WORKTREES, IN_PLACE])
      this.folders[name] = (await host.start(name, 'scripted', { worktree: name === IN_PLACE ? undefined : {} })).cwd;
    this.onBase = this.linesOnBase();
  }

  newLine(author) {
    const line = `<${author} ${++this.count}>`;
    this.written.add(line);
    this.own[author]?.add(line);
    return line;
  }

  /** Git, with whatever objects it writes kept out of the repository. */
  git(cwd, args, { env, input } = {}) {
    const objects = join(this.rig.root, 'objects');
    mkdirSync(objects, { recursive: true });
    const scratch = {
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: join(this.rig.shop, '.git/objects'),
    };
    return execFileSync('git', args, {
      cwd,
      input,
      env: { ...this.rig.env, ...scratch, ...env },
      encoding: 'latin1',
      stdio: 'pipe',
    }).trimEnd();
  }

  attempt(cwd, args) {
    try {
      return this.git(cwd, args);
    } catch {
      return undefined;
    }
  }

  base = () => this.git(this.rig.shop, ['rev-parse', 'main']);
  linesOnBase = (...paths) => linesIn(this.attempt(this.rig.shop, ['grep', '-ah', '<', 'main', '--', ...paths]) ?? '');
  mergeHead = (name) => this.attempt(this.folders[name], ['rev-parse', '-q', '--verify', 'MERGE_HEAD']);
  patchBetween = (from, to) => this.git(this.rig.shop, ['diff', '--no-renames', from, to]);
  hasDropped = (name) =>
    this.dropped.some(
      (commit) =>
        this.attempt(this.folders[name], ['merge-base', commit, 'HEAD', this.mergeHead(name) ?? 'HEAD']) === commit,
    );
  isPresent = (name) => !this.archived[name];

  /** The files of every folder that exists. */
  files() {
    return Object.fromEntries(
      Object.entries(this.folders).map(([name, folder]) => [name, existsSync(folder) ? contents(folder) : undefined]),
    );
  }

  /** Runs an operation. If the host is killed meanwhile, the next one is asked for its outcome by the same id. */
  async operate(command, input, killAfterMs) {
    const operationId = randomUUID();
    const ask = () =>
      this.host.call(command, { ...input, operationId }).then(
        (result) => ({ result }),
        (error) => ({ error }),
      );
    const first = ask();
    if (killAfterMs !== undefined) {
      await Promise.race([first, delay(killAfterMs)]);
      await killHost(this.rig);
    }
    const told = await first;
    const outcome = told.error?.code === 'no-host' ? await ask() : told;
    ok(
      !['internal', 'git', 'no-host', 'invalid'].includes(outcome.error?.code),
      `${command} broke: ${outcome.error?.message}`,
    );
    this.history.push(
      `(${command} ${outcome.error?.code ?? (outcome.result.conflicts?.length ? 'handed back' : 'done')})`,
    );
    if (told !== outcome) this.history.push('(cut off by a kill)');
    return outcome;
  }

  async shown(agent, scope = 'base') {
    const changes = await this.host.call('review.changes', { agent, scope });
    return {
      ...changes,
      ...effectOf((await this.host.call('review.patch', { agent, from: changes.from, to: changes.to })).patch),
    };
  }

  /** A change that the base has made too is shown, and changes nothing there. */
  requireShown(shown, from, to, onBase) {
    const { added, removed } = effectOf(this.patchBetween(from, to));
    deepStrictEqual(
      { added: sorted(shown.added.difference(onBase)), removed: sorted(shown.removed.intersection(onBase)) },
      { added: sorted(added.difference(onBase)), removed: sorted(removed) },
      'The diff that is shown is not what lands',
    );
    const paths = this.git(this.rig.shop, ['diff', '--name-only', '--no-renames', from, to])
      .split('\n')
      .filter(Boolean);
    const listed = shown.files.flatMap(({ path, oldPath }) => [path, oldPath]);
    deepStrictEqual(
      paths.filter((path) => !listed.includes(path)),
      [],
      'Files land that are not shown',
    );
  }

  /** The tree that plain git would land for an agent, unless that conflicts. */
  wouldLand(name) {
    const folder = this.folders[name];
    const env = { GIT_INDEX_FILE: join(this.rig.root, 'index') };
    rmSync(env.GIT_INDEX_FILE, { force: true });
    this.git(folder, ['add', '-A'], { env });
    const parents = ['HEAD', this.mergeHead(name)].flatMap((parent) => (parent ? ['-p', parent] : []));
    const commit = this.git(folder, [
      'commit-tree',
      ...parents,
      '-m',
      'Trial',
      this.git(folder, ['write-tree'], { env }),
    ]);
    return this.attempt(folder, ['merge-tree', '--write-tree', 'main', commit]);
  }

  /** Every line that a ref of this repository leads to. */
  linesKeptIn(gitDir, env) {
    const git = (args, input) => this.git(this.rig.home, ['--git-dir', gitDir, ...args], { env, input });
    return linesIn(git(['cat-file', '--batch'], git(['rev-list', '--objects', '--no-object-names', '--all'])));
  }

  /** `mover` is the agent whose work this step may have put on the base. */
  async check(mover) {
    const { rig, host } = this;
    const onBase = this.linesOnBase();
    deepStrictEqual(
      sorted(this.onBase.difference(onBase).difference(this.own[mover] ?? new Set())),
      [],
      'Lines have left the base',
    );
    for (const commit of this.dropped)
      notStrictEqual(this.attempt(rig.shop, ['merge-base', commit, 'main']), commit, 'A dropped commit is back');
    this.departed = this.departed.union(this.onBase.difference(onBase));
    this.onBase = onBase;

    const store = join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');
    const places = [
      ...Object.values(this.files()).map((files) => linesOf(files ?? {})),
      this.linesKeptIn(join(rig.shop, '.git')),
      existsSync(store) ? this.linesKeptIn(store, { GIT_OBJECT_DIRECTORY: join(store, 'objects') }) : new Set(),
    ];
    deepStrictEqual(sorted(places.reduce((lost, place) => lost.difference(place), this.written)), [], 'Lines are lost');

    // The roster follows a moment later by itself.
    await host.call('radar.list');
    for (const name of IN_WORKTREES.filter(this.isPresent)) {
      const [shown, tree, mergeHead] = [await this.shown(name), this.wouldLand(name), this.mergeHead(name)];
      // Plain git would land the dropped commits again.
      if (tree && !this.hasDropped(name)) this.requireShown(shown, 'main', tree, onBase);
      // Both sides of a conflict can have a line, and then the second one is new.
      const text = Object.values(contents(this.folders[name])).join();
      const added = new Set([...shown.added].filter((line) => text.split(line).length === 2));
      deepStrictEqual(
        sorted(added.intersection(onBase).difference(this.own[name]).difference(this.departed)),
        [],
        `The base's lines show as the work of ${name}`,
      );
      const { git, operation } = await host.get(name);
      const behind = Number(
        this.git(this.folders[name], [
          'rev-list',
          '--count',
          'main',
          '--not',
          'HEAD',
          ...(mergeHead ? [mergeHead] : []),
        ]),
      );
      deepStrictEqual(
        [git.behind ?? 0, git.merge?.isOpen ?? false],
        [behind, mergeHead !== undefined],
        `The roster is wrong about ${name}`,
      );
      ok(operation?.state !== 'running', `${name} is left with "${operation?.text}"`);
    }
    strictEqual(this.git(rig.shop, ['for-each-ref', '--format=%(refname)', 'refs/muster']), '');
    strictEqual(rig.logs(), '');
  }
}
