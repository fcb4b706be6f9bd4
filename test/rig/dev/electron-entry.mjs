// The app's entry under `npm run dev`. It starts the ordinary main process and has Vite serve its page, so the app
// itself needs no development mode. No package holds this file.
import { app, protocol } from 'electron';

const SCHEME = 'muster';
const { MUSTER_DEV_SERVER: server } = process.env;

async function fromVite({ url, headers }) {
  const { pathname, search } = new URL(url);
  // By this header Vite tells a page or a style sheet from a module.
  return fetch(`${server}${pathname}${search}`, { headers: { accept: headers.get('accept') ?? '*/*' } });
}

// By now the app has set its own handler, and has not asked for the page yet.
app.on('browser-window-created', (_, { webContents }) => {
  protocol.unhandle(SCHEME);
  protocol.handle(SCHEME, fromVite);
  webContents.on('will-frame-navigate', ({ url }) => {
    // The app blocks every navigation by the page, and so the reload that Vite falls back on.
    if (url === webContents.getURL()) webContents.reload();
  });
  webContents.on('before-input-event', (_, { type, key }) => {
    if (type === 'keyDown' && key === 'F12') webContents.toggleDevTools();
  });
});

await import(process.env.MUSTER_DEV_MAIN);
