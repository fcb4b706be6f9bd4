const { contextBridge, ipcRenderer } = require('electron');

contextBridge.exposeInMainWorld('ptys', {
  open: (...args) => ipcRenderer.send('open', ...args),
  keys: (...args) => ipcRenderer.send('keys', ...args),
  onData: (listener) => ipcRenderer.on('data', (_, id, data) => listener(id, data)),
});
