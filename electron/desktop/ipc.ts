import { type IpcMainEvent, type IpcMainInvokeEvent, ipcMain } from 'electron';
import { z } from 'zod';
import { terminalInputSchema } from '../../shared/contract/agents/terminal';
import type { CommandName } from '../../shared/contract/command';
import { type DesktopCall, type DesktopResults, desktopSchemas } from '../../shared/contract/desktop/bridge';
import { CHANNELS } from '../../shared/contract/desktop/channels';
import { MusterError, toReply } from '../../shared/contract/errors';
import { parse } from '../../shared/contract/parse';
import { sessionRequestSchema } from '../../shared/contract/sessions/protocol';
import { type ClientSession, type Host, USER } from '../core/api';
import { PAGE_URL } from './page';
import type { MainWindow } from './window';

type DesktopParams<Name extends DesktopCall> = z.output<(typeof desktopSchemas)[Name]>;
export type DesktopHandlers = {
  [Name in DesktopCall]: (params: DesktopParams<Name>) => DesktopResults[Name] | Promise<DesktopResults[Name]>;
};

const desktopCallSchema = z.enum(Object.keys(desktopSchemas) as DesktopCall[]);

/** The window's transport: the only place that listens to the page. Every payload is parsed before it is used. */
export function serveWindow(host: Host, session: ClientSession, window: MainWindow, handlers: DesktopHandlers): void {
  const isOwnPage = ({ sender, senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
    window.owns(sender) && senderFrame?.url === PAGE_URL;
  const checkSender = (event: IpcMainEvent | IpcMainInvokeEvent): void => {
    if (!isOwnPage(event)) throw new MusterError('forbidden', "Only Muster's own page may ask this.");
  };
  const callDesktop = <Name extends DesktopCall>(name: Name, input: unknown): unknown =>
    handlers[name](parse(desktopSchemas[name], input) as DesktopParams<Name>);

  ipcMain.handle(CHANNELS.call, (event, name: unknown, input: unknown) =>
    toReply(() => {
      checkSender(event);
      return host.call(parse(z.string(), name) as CommandName, input, USER);
    }),
  );
  ipcMain.handle(CHANNELS.desktop, (event, name: unknown, input: unknown) =>
    toReply(() => {
      checkSender(event);
      return callDesktop(parse(desktopCallSchema, name), input);
    }),
  );
  ipcMain.on(CHANNELS.session, (event, input: unknown) => {
    const request = sessionRequestSchema.safeParse(input).data;
    if (request && isOwnPage(event)) session.send(request);
  });
  ipcMain.on(CHANNELS.terminal, (event, agentId: unknown) => {
    const [port] = event.ports;
    if (!port) return;
    try {
      checkSender(event);
      const view = host.openTerminal(parse(z.string(), agentId), USER, (output) => port.postMessage(output), true);
      port.on('message', ({ data }) => {
        const input = terminalInputSchema.safeParse(data).data;
        if (input) view.send(input);
      });
      port.once('close', () => view.close());
      port.start();
    } catch {
      // The agent was removed meanwhile, and its tab goes with it.
      port.close();
    }
  });
}
