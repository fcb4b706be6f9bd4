// The baseline: ptys in the main process, every chunk sent over IPC, every terminal parsed in the window.
const { join } = require('node:path');
const { app, BrowserWindow, ipcMain } = require('electron');
const pty = require('node-pty');

const ptys = [];
ipcMain.on('open', ({ sender }, id, command, size) => {
  ptys[id] = pty.spawn('/bin/bash', ['-c', command], size);
  ptys[id].onData((data) => sender.isDestroyed() || sender.send('data', id, data));
});
ipcMain.on('keys', (_, id, data) => ptys[id].write(data));

app.whenReady().then(() => {
  const webPreferences = { preload: join(__dirname, 'preload.cjs') };
  const window = new BrowserWindow({ width: 1440, height: 860, webPreferences });
  window.loadFile(join(__dirname, 'index.html'), { query: { command: process.env.FIRST_COMMAND ?? '' } });
});
