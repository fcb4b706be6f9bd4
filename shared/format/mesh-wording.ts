import type { Access, Membership } from '../contract/mesh/schemas';
import { counted } from '../util/text';

export function membershipText({ name, space, servers, isConnected, problem }: Membership): string {
  const state = isConnected ? `connected to ${servers.join(', ')}` : 'and not connected';
  return `This host is ${name} in the space ${space}, ${state}.${problem ? ` ${problem}` : ''}`;
}

export function accessText({ may, workspaces, mode }: Access): string {
  const isDriving = may.some((permission) => permission !== 'look');
  const bounds = [isDriving && `up to ${mode}`, workspaces && `in ${counted(workspaces.length, 'workspace')}`];
  return [may.join(', ') || 'nothing', ...bounds].filter(Boolean).join(' ');
}
