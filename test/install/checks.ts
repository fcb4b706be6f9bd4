// What must hold however Muster was installed.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { use } from '../rig/team.ts';
import { NEXT_VERSION, VERSION } from './releases.ts';
import { work } from './system.ts';

const said = async (rig, name) =>
  (await rig.muster('log', name)).flatMap(({ kind, text }) => (kind === 'said' ? text : []));

async function start(rig, name, provider, steps) {
  await rig.muster('add', rig.shop, '--trust');
  const prompt = rig.model.script(`Work, ${name}`, steps);
  await rig.muster('start', name, '--provider', provider, '--cwd', rig.shop, '--mode', 'edits', '--prompt', prompt);
}

/** A real CLI, in a terminal, writes a file. Returns the file's path. */
export async function expectTurn(rig, provider) {
  const path = join(rig.shop, `by-${provider}.txt`);
  await start(rig, provider, provider, [{ write: { path, text: 'made\n' } }, { text: 'Written.' }]);
  expect(await rig.muster('wait', provider)).toMatchObject({ status: 'idle', lastTurn: { outcome: 'completed' } });
  expect(rig.read(path)).toBe('made\n');
  expect(await said(rig, provider)).toEqual(['Written.']);
  return path;
}

/** Upgrades in the middle of a turn, under a host that runs on. */
export async function expectToOutliveUpgrade(rig, upgrade) {
  const hostVersion = async () => (await rig.muster('diagnostics')).versions.muster;
  const held = gate();
  await start(rig, 'old', 'claude', [{ gate: held, ...use('claude', 'list_agents') }, { text: 'Listed.' }]);
  await held.reached;
  const { pid, sessionId } = await rig.muster('status', 'old');

  await upgrade();
  expect((await rig.run(['--version'])).stdout.trim()).toBe(NEXT_VERSION);
  // The old host loads the script for this only now.
  expect(await hostVersion()).toBe(VERSION);
  held.open();
  await rig.muster('wait', 'old');
  expect(await rig.muster('log', 'old')).toContainEqual(expect.objectContaining({ kind: 'tool', state: 'ok' }));

  await rig.muster('quit');
  expect(await hostVersion()).toBe(NEXT_VERSION);
  expect(await said(rig, 'old')).toEqual(['Listed.']);
  // Claude tells of a new session through the hook script, at the path that it was given before the upgrade.
  await rig.muster('send', 'old', '/clear');
  await expect.poll(async () => (await rig.muster('status', 'old')).sessionId).not.toBe(sessionId);
  expect(await rig.muster('wait', 'old')).toMatchObject({ status: 'idle', pid });
  await expectTurn(rig, 'codex');
}

export async function expectDataToOutliveUninstall(rig, uninstall) {
  await expectTurn(rig, 'claude');
  await rig.muster('quit', '--stop-agents');
  await uninstall();
  expect((await rig.run(['--version'])).code).not.toBe(0);
  // Another copy of Muster reads what is left. It runs as root, and git refuses another user's repository.
  execFileSync('chown', ['-hR', 'root:', rig.root]);
  rig.command = join(work, 'next-sources/dist/linux-unpacked/bin/muster');
  expect(await said(rig, 'claude')).toEqual(['Written.']);
}

export function expectNotices(path) {
  const notices = readFileSync(path, 'utf8');
  // Of the host, the command, the pages, the fonts, and what is not bundled.
  for (const name of ['zod', 'commander', 'react-dom', '@fontsource-variable/inter', 'node-pty', 'koffi', 'electron'])
    expect(notices).toMatch(new RegExp(`^${name} .*\\(.+\\)\n\n(?!Its package)`, 'm'));
  expect(notices).toContain('SIL OPEN FONT LICENSE');
}

export async function expectWindow(desktop) {
  await expect.poll(() => desktop.windows('--class', '^muster$')).not.toEqual([]);
}
