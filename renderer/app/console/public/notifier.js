// A phone shows notifications only through a service worker. This one caches nothing, and only passes clicks on.
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  const show = async () => {
    const [page] = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
    page?.postMessage(event.notification.tag);
    await (page ? page.focus() : self.clients.openWindow('/'));
  };
  event.waitUntil(show());
});
