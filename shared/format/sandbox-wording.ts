import { needsLaunch, type RefusalKind } from '../contract/sandbox/constants';
import type { Allowance, SandboxStatus, ShownRefusal } from '../contract/sandbox/schemas';

const WORDS: Record<RefusalKind, (target: string) => string> = {
  host: (target) => `connecting to ${target}`,
  port: (target) => `connecting to localhost:${target}`,
  read: (target) => `reading ${target}`,
  write: (target) => `writing ${target}`,
  socket: (target) => `connecting to the socket ${target}`,
  docker: () => 'using Docker',
  'ssh-agent': () => 'using the SSH agent',
};

const RISKS: Partial<Record<RefusalKind, string>> = {
  docker: 'With Docker, an agent can reach every file and every local port.',
  'ssh-agent': 'With the SSH agent, an agent can sign in wherever your keys do.',
};

/** Such as "writing /etc/hosts". */
export const accessText = ({ kind, target }: Allowance): string => WORDS[kind](target);

/** Where a refusal stands, or what allowing it would do besides the obvious. */
export function refusalStateText({ kind, target, state, offer, reason }: ShownRefusal): string | undefined {
  if (state === 'closed') return `This cannot be allowed: ${reason}.`;
  if (state === 'pending') return 'Allowed for this workspace. The agent restarts with it once its turn is over.';
  if (state === 'allowed') return `Allowed for this workspace, and in effect${needsLaunch(kind) ? '' : ' at once'}.`;
  return (
    RISKS[kind] ?? (offer && offer.target !== target ? `Allowing it creates and opens ${offer.target}.` : undefined)
  );
}

export const refusalText = (refusal: ShownRefusal): string =>
  [`The sandbox refused ${accessText(refusal)}.`, refusalStateText(refusal)].filter(Boolean).join(' ');

export function sandboxStatusText({ isAvailable, reason = '', command }: SandboxStatus): string {
  if (isAvailable) return 'The sandbox is available.';
  return command ? `${reason} Run: ${command}` : reason;
}
