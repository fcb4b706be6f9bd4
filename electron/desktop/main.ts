import { flushCompileCache } from 'node:module';
import { join, resolve } from 'node:path';
import { app, dialog, Menu } from 'electron';
import { errorData } from '../../shared/contract/errors';
import { openHost } from '../host/open';
import { openLog } from '../platform/log';
import { dataHome, privateFolder } from '../platform/paths';
import type { ControlClient } from '../transports/socket/client';
import { Desktop } from './desktop';
import { boundPageHeap } from './heaps';
import { keychain } from './keychain';
import { registerAppScheme } from './page';

function foldersInArguments(): string[] {
  const given = process.argv.slice(1).filter((argument) => !argument.startsWith('-'));
  // Unpackaged, the first is the app itself.
  return given.slice(app.isPackaged ? 0 : 1).map((folder) => resolve(folder));
}

/** A second launch shows the first window. A host without a window is asked to quit. */
async function onOtherHost(other: ControlClient): Promise<boolean> {
  if (other.hasWindow) await other.request({ type: 'show', folders: foldersInArguments() });
  else await other.quitHost(false);
  return !other.hasWindow;
}

function onClosed(): void {
  flushCompileCache();
  app.exit(0);
}

async function start(): Promise<void> {
  const home = privateFolder(dataHome());
  app.setPath('userData', join(home, 'window'));
  registerAppScheme();
  boundPageHeap();
  // Otherwise Electron would build its default menu first.
  Menu.setApplicationMenu(null);
  const log = openLog(home, 'host');
  process.on('uncaughtException', (error) => log('Uncaught', error));

  const { promise: desktop, resolve: setDesktop } = Promise.withResolvers<Desktop>();
  const showWindow = (folders: string[]): void => void desktop.then((ready) => ready.show(folders));
  const opened = await openHost({ home, showWindow, keychain, onOtherHost, onClosed });
  if (!opened) return app.exit(0);

  app.on('window-all-closed', () => {});
  app.on('activate', () => showWindow([]));
  // The system's own way to quit, as at logout, leaves the agents running and asks nothing.
  app.on('before-quit', (event) => {
    event.preventDefault();
    void opened.close();
  });
  showWindow(foldersInArguments());
  await app.whenReady();
  setDesktop(new Desktop(opened.host));
}

start().catch(async (error: unknown) => {
  const { message } = errorData(error);
  console.error(message);
  await app.whenReady();
  dialog.showErrorBox('Muster could not start', message);
  app.exit(1);
});
