import { create } from 'zustand';
import type { Notice } from '../../../shared/contract/agents/schemas';
import { wantsNotice } from '../../../shared/contract/settings/preferences';
import { announcementOf } from '../../../shared/format/announcement';
import { agentsWhere } from '../../shell/agent-map';
import { onEvent } from '../../shell/host-events';
import { watchedAgentId } from '../../shell/on-screen';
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

/** Shows in the title how many agents need the user, and notifies about any agent that the user is not looking at. */
export function startNotifications(): void {
  useHost.subscribe(showCount);
  showCount();
  if (!isSupported) return;
  void navigator.serviceWorker.register('/notifier.js');
  navigator.serviceWorker.onmessage = ({ data }) => showAgent(String(data));
  const announce = async (notice: Notice): Promise<void> => {
    const isWanted = wantsNotice(useHost.getState().preferences, notice.kind, new Date());
    if (!isWanted || Notification.permission !== 'granted' || notice.agentId === watchedAgentId()) return;
    const { title, body } = announcementOf(notice);
    const worker = await navigator.serviceWorker.ready;
    // A notification that replaces one with the same tag would not alert the user.
    for (const earlier of await worker.getNotifications({ tag: notice.agentId })) earlier.close();
    await worker.showNotification(title, { body, tag: notice.agentId });
  };
  onEvent('notice', ({ notice }) => announce(notice));
}
