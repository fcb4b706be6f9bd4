export const REFUSAL_KINDS = ['host', 'port', 'read', 'write', 'socket', 'docker', 'ssh-agent'] as const;
export type RefusalKind = (typeof REFUSAL_KINDS)[number];

/** A running sandbox follows a change of its network. Its files are fixed at its launch. */
export const needsLaunch = (kind: RefusalKind): boolean => kind !== 'host' && kind !== 'port';

export const isPathKind = (kind: RefusalKind): boolean => kind === 'read' || kind === 'write' || kind === 'socket';
