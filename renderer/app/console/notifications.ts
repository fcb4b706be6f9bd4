import { create } from 'zustand';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import { agentsWhere } from '../../shell/agent-map';
import { onEvent } from '../../shell/host-events';
import { useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';

/** Browsers allow notifications only on loopback and over https. */
const isSupported = 'Notification' in window && 'serviceWorker' in navigator;

export const usePermission = create<NotificationPermission>(() => (isSupported ? Notification.permission : 'denied'));

export const askPermission = async (): Promise<void> =>
  usePermission.setState(await Notification.requestPermission(), true);

const selectBlocked = agentsWhere(({ status }) => status === 'blocked');

function showCount(): void {
  const count = selectBlocked(useHost.getState()).length;
  document.title = count > 0 ? `(${count}) Muster` : 'Muster';
}

/** By a notification's tag, its agents that the user has not dealt with. The tag is the agent that a click opens. */
const unseenByTag = new Map<string, Set<string>>();
let lastChange: Promise<unknown> = Promise.resolve();

/** Closes the notification with this tag, and shows `next` in its place. Changes are made in order. */
function replace(tag: string, next?: SystemNotification): void {
  const change = async (): Promise<void> => {
    const worker = await navigator.serviceWorker.ready;
    // A notification that replaces one with the same tag would not alert the user.
    for (const earlier of await worker.getNotifications()) if (earlier.tag === tag) earlier.close();
    if (next) await worker.showNotification(next.title, { body: next.body, tag });
  };
  lastChange = lastChange.then(change, change);
}

function show(notification: SystemNotification): void {
  if (Notification.permission !== 'granted') return;
  const [tag = ''] = notification.agentIds;
  unseenByTag.set(tag, new Set(notification.agentIds));
  replace(tag, notification);
}

function withdraw(agentId: string): void {
  for (const [tag, unseen] of unseenByTag) if (unseen.delete(agentId) && unseen.size === 0) replace(tag);
}

/** Shows in the title how many agents need the user, and shows the notifications that the host sends. */
export function startNotifications(): void {
  useHost.subscribe(showCount);
  showCount();
  if (!isSupported) return;
  void navigator.serviceWorker.register('/notifier.js');
  navigator.serviceWorker.onmessage = ({ data }) => data && showAgent(String(data));
  onEvent('notification', ({ notification }) => show(notification));
  onEvent('notification-withdrawn', ({ agentId }) => withdraw(agentId));
}
