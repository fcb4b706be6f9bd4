// An agent of another host is `name@host`, and so are its ids. A local name never has an @.

/** Used as the host name of an agent or a script outside Muster. */
export const GUESTS = 'guest';

/** The sender of the user's own messages. No agent can have this name. */
export const FROM_USER = 'user';

export const isRemote = (address: string): boolean => address.includes('@');

export const at = (local: string, host: string): string => `${local}@${host}`;

export function splitAddress(address: string): { local: string; host?: string } {
  const sign = address.lastIndexOf('@');
  if (sign < 0) return { local: address };
  return { local: address.slice(0, sign), host: address.slice(sign + 1).toLowerCase() };
}

/** Whether a message's sender is the user, here or on another host. */
export const isUser = (from: string): boolean => splitAddress(from).local === FROM_USER;

export const senderName = (from: string): string => (from === FROM_USER ? 'You' : from);

/** Names that differ only in letter case or Unicode form are one name. */
export function sameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}
