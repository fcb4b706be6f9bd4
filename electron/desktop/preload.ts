import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge } from '../../shared/contract/desktop/bridge';
import { CHANNELS } from '../../shared/contract/desktop/channels';

const bridge: Bridge = {
  platform: process.platform,
  call: (name, input) => ipcRenderer.invoke(CHANNELS.call, name, input),
  desktop: (name, input) => ipcRenderer.invoke(CHANNELS.desktop, name, input),
  session: (request) => ipcRenderer.send(CHANNELS.session, request),
  onEvent(listener) {
    const relay = (_: unknown, event: Parameters<typeof listener>[0]): void => listener(event);
    ipcRenderer.on(CHANNELS.event, relay);
    return () => void ipcRenderer.off(CHANNELS.event, relay);
  },
  openTerminal(agentId, onOutput) {
    // The port closes with the page, which is how the main process learns that the view is gone.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => onOutput(data);
    ipcRenderer.postMessage(CHANNELS.terminal, agentId, [port2]);
    return { send: (input) => port1.postMessage(input), close: () => port1.close() };
  },
  pathOf: (file) => webUtils.getPathForFile(file as File),
};

contextBridge.exposeInMainWorld('muster', bridge);
