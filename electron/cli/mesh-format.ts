import { isRemote } from '../../shared/contract/address';
import { ANY_PEER, accessOf } from '../../shared/contract/mesh/access';
import type { Access, MeshStatus, MeshView, Peer, ServerInfo } from '../../shared/contract/mesh/schemas';
import { accessText, membershipText } from '../../shared/format/mesh-wording';
import { shortDuration } from '../../shared/format/wording';
import { counted } from '../../shared/util/text';
import { table } from './format';

const presenceText = ({ isOnline, lastSeenAt = 0 }: Peer): string =>
  isOnline ? 'online' : `offline ${shortDuration(Date.now() - lastSeenAt)}`;

function peersText({ peers }: MeshView, access: Record<string, Access>): string {
  const rows = peers.map((peer) => [
    peer.name,
    presenceText(peer),
    accessText(accessOf(access, peer.name)),
    isRemote(peer.name) ? '' : accessText(peer.access),
  ]);
  const notConnected = Object.entries(access)
    .filter(([name]) => !peers.some((peer) => peer.name === name))
    .map(([name, own]) => [name === ANY_PEER ? 'any other' : name, '', accessText(own)]);
  const all = [...rows, ...notConnected];
  return all.length > 0
    ? table([['PEER', 'STATE', 'MAY HERE', 'LETS THIS HOST'], ...all])
    : 'No peer has connected yet.';
}

export function serverText({ url, pid, spaces }: ServerInfo): string {
  return [
    `The server at ${url} ${pid ? `runs with pid ${pid}` : 'is not running; `muster mesh serve` runs it'}.`,
    ...spaces.map(
      ({ name, isOpen, members }) => `  ${name}${isOpen ? ' (open)' : ''}: ${members.join(', ') || 'no members'}`,
    ),
  ].join('\n');
}

export function meshText({ mesh, server, access, unsent, console: address }: MeshStatus): string {
  return [
    mesh ? membershipText(mesh) : 'This host is in no mesh.',
    unsent > 0 && `${counted(unsent, 'message')} to go once it is connected.`,
    mesh && peersText(mesh, access),
    server && serverText(server),
    address && `The console is on at ${address}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
