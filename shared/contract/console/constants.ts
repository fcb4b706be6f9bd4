/** Tunnels close an idle connection, and a phone that loses its network does not close its own. */
export const HEARTBEAT_MS = 25_000;
