import { z } from 'zod';
import { isPathKind } from '../../../shared/contract/sandbox/constants';
import { type Allowance, type Allowances, allowanceSchema } from '../../../shared/contract/sandbox/schemas';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';

export const isSame = (one: Allowance, other: Allowance): boolean =>
  one.kind === other.kind && one.target === other.target;

/** `*.example.com` matches every host below that one. */
export const matchesHost = (pattern: string, host: string): boolean =>
  host === pattern || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));

/** Whether a sandbox with this allowance would not refuse `wanted`. */
export function covers({ kind, target }: Allowance, wanted: Allowance): boolean {
  if (isPathKind(kind))
    return (kind === 'write' ? isPathKind(wanted.kind) : kind === wanted.kind) && isInside(target, wanted.target);
  if (kind === 'docker' && wanted.kind === 'port') return true;
  if (kind !== wanted.kind) return false;
  if (kind !== 'host') return kind !== 'port' || target === wanted.target;
  const names = [wanted.target, wanted.target.replace(/:\d+$/, '')];
  return names.some((name) => matchesHost(target, name));
}

/** Adds what the user has allowed to what the workspace's set-up does. */
export function withAllowed(declared: Allowances, allowed: Allowance[], { SSH_AUTH_SOCK }: Environment): Allowances {
  const of = (...kinds: Allowance['kind'][]): string[] =>
    allowed.flatMap(({ kind, target }) => (kinds.includes(kind) ? target : []));
  const sshAgent = SSH_AUTH_SOCK && of('ssh-agent').length > 0 ? [SSH_AUTH_SOCK] : [];
  return {
    hosts: [...declared.hosts, ...of('host')],
    ports: [...declared.ports, ...of('port').map(Number)],
    read: [...declared.read, ...of('read', 'socket'), ...sshAgent],
    write: [...declared.write, ...of('write')],
    env: [...declared.env, ...sshAgent.map(() => 'SSH_AUTH_SOCK')],
    docker: declared.docker || of('docker').length > 0,
  };
}

/** What the user has allowed the sandboxes of each workspace. It goes with its workspace. */
export class AllowanceStore {
  private readonly table: Values<Allowance[]>;

  constructor(store: Store) {
    const subject = 'the sandbox allowances of workspace';
    this.table = store.table({ table: 'sandbox_allowances', schema: z.array(allowanceSchema), subject });
  }

  of(workspaceId: string): Allowance[] {
    return this.table.get(workspaceId) ?? [];
  }

  add(workspaceId: string, allowance: Allowance): void {
    const all = this.of(workspaceId);
    if (!all.some((each) => isSame(each, allowance))) this.table.set(workspaceId, [...all, allowance]);
  }

  /** Returns whether it was there. */
  remove(workspaceId: string, allowance: Allowance): boolean {
    const all = this.of(workspaceId);
    const others = all.filter((each) => !isSame(each, allowance));
    if (others.length < all.length) this.table.set(workspaceId, others);
    return others.length < all.length;
  }
}
