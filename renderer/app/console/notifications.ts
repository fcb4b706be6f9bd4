import { create } from 'zustand';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import { needsUser } from '../../../shared/format/verdict-wording';
import { agentsWhere } from '../../shell/agent-map';
import { onEvent } from '../../shell/host-events';
import { findAgent, useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';

/** Browsers allow notifications only on loopback and over https. */
const isSupported = 'Notification' in window && 'serviceWorker' in navigator;

export const usePermission = create<NotificationPermission>(() => (isSupported ? Notification.permission : 'denied'));

export const askPermission = async (): Promise<void> =>
  usePermission.setState(await Notification.requestPermission(), true);

const selectBlocked = agentsWhere(needsUser);

function showCount(): void {
  const count = selectBlocked(useHost.getState()).length;
  document.title = count > 0 ? `(${count}) Muster` : 'Muster';
}

/** By a notification's tag, its agents that the user has not dealt with. The tag is the agent that a click opens. */
const unseenByTag = new Map<string, Set<string>>();
let lastChange: Promise<unknown> = Promise.resolve();

/** What a notification carries, since it outlives the page: by agent, whether that was waiting for the user. */
type Subjects = Record<string, boolean>;

/** Makes the changes to notifications one after another. */
function enqueue(change: (worker: ServiceWorkerRegistration) => Promise<unknown>): void {
  const run = (): Promise<unknown> => navigator.serviceWorker.ready.then(change);
  lastChange = lastChange.then(run, run);
}

async function close(worker: ServiceWorkerRegistration, tag: string): Promise<void> {
  unseenByTag.delete(tag);
  for (const shown of await worker.getNotifications()) if (shown.tag === tag) shown.close();
}

const isWaiting = (agent: Agent | undefined): boolean => agent?.status === 'blocked' || Boolean(agent?.requests.length);

function show({ title, body, agentIds }: SystemNotification): void {
  if (Notification.permission !== 'granted') return;
  const [tag = ''] = agentIds;
  const data: Subjects = Object.fromEntries(agentIds.map((id) => [id, isWaiting(findAgent(id))]));
  enqueue(async (worker) => {
    // A notification that replaces one with the same tag would not alert the user.
    await close(worker, tag);
    unseenByTag.set(tag, new Set(agentIds));
    await worker.showNotification(title, { body, tag, data });
  });
}

function withdraw(agentId: string): void {
  enqueue(async (worker) => {
    for (const [tag, unseen] of unseenByTag) if (unseen.delete(agentId) && unseen.size === 0) await close(worker, tag);
  });
}

/** Takes over the notifications on display, and closes those that the user dealt with while the page was not connected. */
function checkShownNotifications(): void {
  enqueue(async (worker) => {
    if (useHost.getState().halt) return;
    for (const { tag, data } of await worker.getNotifications()) {
      const subjects = Object.entries<boolean>(data ?? {});
      const unseen = subjects.flatMap(([id, wasWaiting]) =>
        (wasWaiting ? isWaiting(findAgent(id)) : findAgent(id)?.unread) ? id : [],
      );
      unseenByTag.set(tag, new Set(unseen));
      // One about a schedule names no agent, and stays.
      if (subjects.length > 0 && unseen.length === 0) await close(worker, tag);
    }
  });
}

/** Shows in the title how many agents need the user, and shows the notifications that the host sends. */
export function startNotifications(): void {
  useHost.subscribe(showCount);
  showCount();
  if (!isSupported) return;
  void navigator.serviceWorker.register('/notifier.js');
  navigator.serviceWorker.onmessage = ({ data }) => data && showAgent(String(data));
  checkShownNotifications();
  onEvent('snapshot', checkShownNotifications);
  onEvent('notification', ({ notification }) => show(notification));
  onEvent('notification-withdrawn', ({ agentId }) => withdraw(agentId));
}
