import { z } from 'zod';
import type { TerminalOutput, TerminalView } from '../agents/terminal';
import type { CommandInput, CommandName, CommandResults } from '../command';
import type { Reply } from '../errors';
import { absolutePathSchema } from '../fields';
import type { SessionEvent, SessionRequest } from '../sessions/protocol';
import type { ActionId } from './actions';

/** What only the desktop can do for the window. */
export const desktopSchemas = {
  /** The window has its snapshot and is listening, so queued events can be sent. */
  ready: z.strictObject({}),
  pickFolders: z.strictObject({}),
  /** Refused unless it is http or https. */
  openLink: z.strictObject({ url: z.string().max(8192) }),
  /** Opens it in the editor. Without one, an image or a text file opens in the system's viewer and anything else is shown in its folder. */
  openFile: z.strictObject({ path: absolutePathSchema, line: z.number().int().positive().optional() }),
  readClipboard: z.strictObject({}),
  writeClipboard: z.strictObject({ text: z.string().max(16_000_000) }),
  exportDiagnostics: z.strictObject({}),
  /** Asks where to save a transcript. The file extension chooses the format. */
  pickExport: z.strictObject({ name: z.string().max(1000) }),
  /** Asks for a file to read, or with `saveAs` where to write one. */
  pickFile: z.strictObject({ title: z.string().max(100), saveAs: z.string().max(100).optional() }),
  reload: z.strictObject({}),
  /** Quits at once, or sends `confirm-quit` when agents are working and `agents` is left out. */
  quit: z.strictObject({ agents: z.enum(['leave', 'stop']).optional() }),
};

export interface DesktopResults {
  ready: null;
  pickFolders: string[];
  openLink: null;
  openFile: null;
  readClipboard: string;
  writeClipboard: null;
  exportDiagnostics: null;
  pickExport: string | null;
  pickFile: string | null;
  reload: null;
  quit: null;
}

export type DesktopCall = keyof typeof desktopSchemas;
export type DesktopInput<Name extends DesktopCall> = z.input<(typeof desktopSchemas)[Name]>;

export type DesktopEvent =
  /** From a notification or the tray. */
  | { type: 'show-agent'; agentId: string }
  /** From `muster DIR`. They are treated like dropped folders. */
  | { type: 'add-folders'; paths: string[] }
  /** From a menu. */
  | { type: 'action'; action: ActionId }
  | { type: 'confirm-quit' };

/** All that the preload gives the page, as `window.muster`. */
export interface Bridge {
  /** `web` in the console. */
  platform: string;
  call<Name extends CommandName>(name: Name, input: CommandInput<Name>): Promise<Reply<CommandResults[Name]>>;
  desktop<Name extends DesktopCall>(name: Name, input: DesktopInput<Name>): Promise<Reply<DesktopResults[Name]>>;
  /** Tells the page's session on the host what the page shows. */
  session(request: SessionRequest): void;
  /** Returns the function that stops listening. */
  onEvent(listener: (event: SessionEvent | DesktopEvent) => void): () => void;
  /** The view follows the agent through stops and launches until it is closed. */
  openTerminal(agentId: string, onOutput: (output: TerminalOutput) => void): TerminalView;
  /** The path of a dropped `File`. */
  pathOf(file: object): string;
}
