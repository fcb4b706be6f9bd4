import { writeFile } from 'node:fs/promises';
import { clipboard, dialog, shell } from 'electron';
import { MusterError } from '../../shared/contract/errors';
import { type Host, USER } from '../core/api';
import type { DesktopHandlers } from './ipc';
import { openFile } from './open-file';
import type { MainWindow } from './window';

type SystemHandlers = Omit<DesktopHandlers, 'ready' | 'reload' | 'quit'>;

/** What the sandboxed page cannot do itself: file dialogs, the clipboard, and opening things in other programs. */
export function systemHandlers(host: Host, window: MainWindow): SystemHandlers {
  return {
    pickFolders: async () => {
      const options: Electron.OpenDialogOptions = {
        title: 'Add folders',
        properties: ['openDirectory', 'multiSelections'],
      };
      return window.browserWindow ? (await dialog.showOpenDialog(window.browserWindow, options)).filePaths : [];
    },
    openLink: async ({ url }) => {
      const link = URL.parse(url);
      if (!link || !/^https?:$/.test(link.protocol))
        throw new MusterError('forbidden', 'Only http and https links are opened.');
      await shell.openExternal(link.href);
      return null;
    },
    openFile: ({ path, line }) => openFile(host, path, line).then(() => null),
    readClipboard: async () => clipboard.readText(),
    writeClipboard: async ({ text }) => {
      await clipboard.writeText(text);
      return null;
    },
    exportDiagnostics: async () => {
      const report = JSON.stringify(await host.call('host.diagnostics', {}, USER), undefined, 2);
      const { filePath } = await dialog.showSaveDialog({
        title: 'Export diagnostics',
        defaultPath: 'muster-diagnostics.json',
      });
      if (filePath) await writeFile(filePath, `${report}\n`);
      return null;
    },
    pickExport: async ({ name }) => {
      const filters = [
        { name: 'Markdown', extensions: ['md'] },
        { name: 'JSON', extensions: ['json'] },
      ];
      const defaultPath = `${name.replace(/[^\p{L}\p{N}]+/gu, '-').slice(0, 60)}.md`;
      return (await dialog.showSaveDialog({ title: 'Export the transcript', defaultPath, filters })).filePath || null;
    },
    pickFile: async ({ title, saveAs }) =>
      (saveAs
        ? (await dialog.showSaveDialog({ title, defaultPath: saveAs })).filePath
        : (await dialog.showOpenDialog({ title, properties: ['openFile'] })).filePaths[0]) || null,
  };
}
