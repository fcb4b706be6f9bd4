import { Notification, shell } from 'electron';
import type { SystemNotification } from '../../shared/contract/notifications/events';
import { icon } from './icons';

const MAX_KEPT = 200;

/** On Linux a body is markup. */
const asBody = (text: string): string =>
  process.platform === 'linux' ? text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;') : text;

export class Notifications {
  /** A garbage-collected notification gets no click event, and one that has timed out can still be clicked in the system's list. */
  private readonly kept = new Map<Notification, Set<string>>();
  private readonly onClick: (agentId?: string) => void;
  private icon: Electron.NativeImage | undefined;

  constructor(onClick: (agentId?: string) => void) {
    this.onClick = onClick;
  }

  show({ title, body, agentIds }: SystemNotification, hasSound: boolean): void {
    this.icon ??= icon('icon').resize({ width: 48 });
    const notification = new Notification({
      title,
      body: asBody(body),
      silent: !hasSound,
      icon: this.icon,
    });
    const unseen = new Set(agentIds);
    notification.on('click', () => {
      const [first] = unseen;
      this.onClick(first);
    });
    this.kept.set(notification, unseen);
    const [oldest] = this.kept.keys();
    if (oldest && this.kept.size > MAX_KEPT) this.close(oldest);
    notification.show();
    // Notification daemons play nothing unless they are given a sound, which Electron cannot do.
    if (hasSound && process.platform === 'linux') shell.beep();
  }

  /** The user has dealt with this agent, so notifications about only this agent are closed. */
  withdraw(agentId: string): void {
    for (const [notification, unseen] of this.kept)
      if (unseen.delete(agentId) && unseen.size === 0) this.close(notification);
  }

  private close(notification: Notification): void {
    this.kept.delete(notification);
    notification.close();
  }
}
