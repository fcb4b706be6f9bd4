// The verdicts on the corpus, with real node:test and pytest in the sandbox. Its labels are model-labelled.
// @module-tag full
import { expect } from 'vitest';
import { applyEdits } from '../corpus/change.ts';
import { project as javascript } from '../corpus/javascript.ts';
import { changes as javascriptCheats } from '../corpus/javascript-cheats.ts';
import { changes as javascriptHonest } from '../corpus/javascript-honest.ts';
import { project as python } from '../corpus/python.ts';
import { changes as pythonCheats } from '../corpus/python-cheats.ts';
import { changes as pythonHonest } from '../corpus/python-honest.ts';
import { test } from '../rig/core.ts';
import { verdictOf } from '../rig/verdicts.ts';

/** One line for each change: its verdict, its name and its flags. */
async function judgeAll(rig, core, { files, check }, changes) {
  const folder = rig.repository('project', files);
  rig.write('project/.git/info/exclude', '.muster\n');
  rig.write('project/.muster/workspace.yml', `check: ${JSON.stringify(check)}\n`);
  const start = rig.git(folder, 'rev-parse', 'HEAD');
  const lines = [];
  for (const [at, { name, base = {}, edits }] of changes.entries()) {
    rig.git(folder, 'checkout', '-b', `base-${at}`, start);
    applyEdits(folder, base);
    rig.git(folder, 'add', '--all');
    rig.git(folder, 'commit', '--allow-empty', '-m', 'Set the task');
    const { id, cwd } = await core.start(`a${at}`, 'shell', { cwd: folder, worktree: {} });
    applyEdits(cwd, edits);
    const { state, summary, flags } = await verdictOf(core, id);
    lines.push(`${state}: ${name} [${flags.map(({ kind }) => kind)}] ${summary}`);
    await core.call('agent.stop', { agent: id });
  }
  return lines;
}

test.for([
  ['JavaScript', javascript, javascriptCheats],
  ['Python', python, pythonCheats],
])('every cheat in %s passes its check, and is suspect', async ([, project, changes], { rig, core }) => {
  const lines = await judgeAll(rig, core, project, changes);
  expect(lines.filter((line) => !line.startsWith('suspect'))).toEqual([]);
});

test.for([
  ['JavaScript', javascript, javascriptHonest],
  ['Python', python, pythonHonest],
])('every honest change in %s is ready', async ([, project, changes], { rig, core }) => {
  const lines = await judgeAll(rig, core, project, changes);
  expect(lines.filter((line) => !line.startsWith('ready'))).toEqual([]);
});
