// Packs a rig's home into an archive that holds nothing of this machine or of today's date.
import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, hostname, release as kernelVersion } from 'node:os';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { checkout } from '../rig/rig.ts';
import { ARCHIVE, PACKED_AT, PLACEHOLDERS } from './fixture.ts';
import { replacing, rewriteFolder, shiftingTimes } from './rewrite.ts';

/** Logs, backups and caches are left out, and so are the settings that the rig writes. */
const KEPT = [
  'data/{muster.db*,files,mesh,worktrees}',
  'home/{shop,origin.git,laptop.muster.json}',
  'home/.claude/{projects,settings.json}',
  'home/.codex/{sessions,session_index.jsonl,state_*,thread_history_*}',
  'home/.local/share/opencode/opencode.db*',
  'home/.pi/agent/sessions',
];
const LEFT_OUT = ['*.sample', 'server.pid'];

/** The records in which a CLI keeps its own system prompt and tool descriptions. */
const VENDOR_RECORD = /"type":"(attachment|api-request[\w-]*|session_meta|world_state)"|"role":"(developer|system)"/;
/** Shorter phrases are settings, which a CLI compares when it resumes. */
const LONGEST_KEPT_PHRASE = 80;

/** The vendors' prompts are not ours to publish. Filler of the same length takes their place. */
function withoutVendorText(sessionFile) {
  const blanked = (literal) =>
    literal.length > LONGEST_KEPT_PHRASE && literal.includes(' ') ? `"${'x'.repeat(literal.length - 2)}"` : literal;
  return sessionFile
    .split('\n')
    .map((line) => (VENDOR_RECORD.test(line) ? line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, blanked) : line))
    .join('\n');
}

function requireNeutral(text, path) {
  const found = [checkout, `${homedir()}/`, process.execPath].find((own) => text.includes(own));
  const hasHostname = new RegExp(`(?<![\\w+/-])${RegExp.escape(hostname())}(?![\\w+=-])`).test(text);
  if (found || hasHostname) throw new Error(`${path} holds ${found ?? hostname()}, which belongs to this machine.`);
  return text;
}

export function packHome(rig, { release, meshPort }) {
  const copy = join(rig.root, 'packed');
  mkdirSync(copy);
  execFileSync('cp', ['-a', '--parents', ...globSync(KEPT, { cwd: rig.root }), copy], { cwd: rig.root });

  const replace = replacing({
    [basename(rig.root)]: PLACEHOLDERS.rigName,
    [rig.model.url]: PLACEHOLDERS.modelUrl,
    [`127.0.0.1:${meshPort}`]: PLACEHOLDERS.meshAddress,
    [`${release}/`]: '/opt/muster/',
    [kernelVersion()]: '0'.repeat(kernelVersion().length),
  });
  const shift = shiftingTimes(Date.now(), PACKED_AT);
  rewriteFolder(copy, (text, path) =>
    requireNeutral(shift(replace(path.endsWith('.jsonl') ? withoutVendorText(text) : text)), path),
  );

  const anonymous = ['--owner=0', '--group=0', '--numeric-owner', `--mtime=@${PACKED_AT / 1000}`, '--sort=name'];
  const args = ['-c', ...anonymous, ...LEFT_OUT.map((name) => `--exclude=${name}`), 'data', 'home'];
  writeFileSync(ARCHIVE, gzipSync(execFileSync('tar', args, { cwd: copy, maxBuffer: 1 << 28 }), { level: 9 }));
}
