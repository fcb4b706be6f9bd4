/** What a client shows as a system notification. */
export interface SystemNotification {
  title: string;
  /** Plain text. */
  body: string;
  /** A click opens the first. */
  agentIds: string[];
}

declare module '../events' {
  interface HostEvents {
    notification: { notification: SystemNotification; hasSound: boolean };
    /** The user has dealt with this agent. A notification closes once that is true of all its agents. */
    'notification-withdrawn': { agentId: string };
  }
}
