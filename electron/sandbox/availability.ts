// Whether this machine can make a sandbox, and what to do if it cannot.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { MusterError } from '../../shared/contract/errors';
import type { SandboxStatus } from '../../shared/contract/sandbox/schemas';
import { sandboxStatusText } from '../../shared/format/sandbox-wording';
import { excerpt } from '../../shared/util/text';
import { capture, type Environment } from '../platform/spawn';

/** The programs that make a sandbox on Linux. macOS needs none. */
export interface SandboxPrograms {
  bwrap: string;
  socat: string;
}

export type Availability = { programs: SandboxPrograms | undefined } | { reason: string; command?: string };

const PROBE_MS = 120_000;
const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};
/** Ubuntu lets a program make user namespaces only if AppArmor has a profile that says so. */
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const appArmorCommand = (bwrap: string): string =>
  `echo 'abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo systemctl reload apparmor`;

const causeIn = (stderr: string): string => excerpt(stderr.trim()) || 'it printed nothing';

async function probeFilter(programs: SandboxPrograms, entriesDir: string): Promise<Availability> {
  const options = { env: { ELECTRON_RUN_AS_NODE: '1' }, cwd: '/', timeoutMs: PROBE_MS };
  const { code, stderr } = await capture(process.execPath, [join(entriesDir, 'sandbox-probe.js')], options);
  if (code === 0) return { programs };
  return { reason: `The sandbox needs a seccomp supervisor, which cannot run here (${causeIn(stderr)}).` };
}

/** `env` is that of the user's login shell, never a worktree's, whose PATH an agent can fill. */
export async function probeSandbox(env: Environment, entriesDir: string): Promise<Availability> {
  if (process.platform === 'darwin') return { programs: undefined };
  if (process.platform !== 'linux') return { reason: 'Muster has a sandbox only on Linux and macOS.' };
  const find = (name: string): Promise<string | null> => which(name, { path: env.PATH, nothrow: true });
  const [bwrap, socat] = await Promise.all([find('bwrap'), find('socat')]);
  if (!bwrap || !socat) {
    const missing = [!bwrap && 'bubblewrap', !socat && 'socat'].filter(Boolean);
    const found = await Promise.all(Object.keys(INSTALLERS).map(find));
    const install = Object.values(INSTALLERS)[found.findIndex(Boolean)] ?? INSTALLERS['apt-get'];
    return { reason: `The sandbox needs ${missing.join(' and ')}.`, command: `sudo ${install} ${missing.join(' ')}` };
  }
  // A sandbox is several namespaces inside each other, which some systems forbid although they allow one.
  const layer = ['--unshare-user', '--uid', '1', '--dev-bind', '/', '/'];
  const args = [...layer, '--unshare-net', '--unshare-pid', '--proc', '/proc', bwrap, ...layer, '/bin/sh', '-c', ':'];
  const { code, stderr } = await capture(bwrap, args, { env, cwd: '/', timeoutMs: PROBE_MS });
  if (code === 0) return probeFilter({ bwrap, socat }, entriesDir);
  const reason = `The sandbox needs user namespaces, which bubblewrap cannot make here (${causeIn(stderr)}).`;
  return { reason, command: existsSync(APPARMOR_SWITCH) ? appArmorCommand(bwrap) : undefined };
}

export const statusOf = (availability: Availability): SandboxStatus =>
  'programs' in availability ? { isAvailable: true } : { isAvailable: false, ...availability };

export function requirePrograms(availability: Availability): SandboxPrograms | undefined {
  if ('programs' in availability) return availability.programs;
  throw new MusterError('not-installed', sandboxStatusText(statusOf(availability)));
}
