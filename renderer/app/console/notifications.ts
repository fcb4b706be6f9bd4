import { create } from 'zustand';
import type { Notice } from '../../../shared/contract/agents/schemas';
import { wantsNotice } from '../../../shared/contract/settings/preferences';
import { announcementOf } from '../../../shared/format/announcement';
import { bridge, call } from '../../shell/bridge';
import { focusedAgentId } from '../../shell/layout';
import { findAgent, useHost } from '../../shell/store';
import { showAgent, useLayout } from '../../shell/tabs';

/** Browsers have them only on loopback and over https. */
const isOffered = 'Notification' in window && 'serviceWorker' in navigator;

export const usePermission = create<NotificationPermission>(() => (isOffered ? Notification.permission : 'denied'));

export const askPermission = async (): Promise<void> =>
  usePermission.setState(await Notification.requestPermission(), true);

const watchedId = (): string | undefined => (document.hasFocus() ? focusedAgentId(useLayout.getState()) : undefined);

function readWatched(): void {
  const agent = findAgent(watchedId());
  if (agent?.unread) call('agent.markRead', { agent: agent.id }).catch(() => {});
}

function showCount(): void {
  const count = useHost.getState().agents.filter(({ status }) => status === 'blocked').length;
  document.title = count > 0 ? `(${count}) Muster` : 'Muster';
}

/** As in the app: the agent in front is read, and any other is announced. */
export function followNotices(): void {
  for (const store of [useHost, useLayout]) store.subscribe(readWatched);
  addEventListener('focus', readWatched);
  useHost.subscribe(showCount);
  showCount();
  if (!isOffered) return;
  void navigator.serviceWorker.register('/notifier.js');
  navigator.serviceWorker.onmessage = ({ data }) => showAgent(String(data));
  const announce = async (notice: Notice): Promise<void> => {
    const isWanted = wantsNotice(useHost.getState().preferences, notice.kind, new Date());
    if (!isWanted || Notification.permission !== 'granted' || notice.agentId === watchedId()) return;
    const { title, body } = announcementOf(notice);
    const worker = await navigator.serviceWorker.ready;
    // One that replaced another of the same tag would come in silence.
    for (const earlier of await worker.getNotifications({ tag: notice.agentId })) earlier.close();
    await worker.showNotification(title, { body, tag: notice.agentId });
  };
  bridge.onEvent((event) => event.type === 'notice' && announce(event.notice));
}
