import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { app } from 'electron';

/** An argument of `Exec`, which is unescaped once as a string and once more as an argument. */
const quoted = (argument: string): string =>
  `"${argument
    .replace(/["`$\\]/g, '\\$&')
    .replaceAll('\\', '\\\\')
    .replaceAll('%', '%%')}"`;

export function setStartAtLogin(isWanted: boolean): void {
  if (process.platform !== 'linux') {
    app.setLoginItemSettings({ openAtLogin: isWanted });
    return;
  }
  const entry = join(app.getPath('appData'), 'autostart', 'muster.desktop');
  if (!isWanted) {
    rmSync(entry, { force: true });
    return;
  }
  const command = [process.env.APPIMAGE ?? process.execPath, ...(app.isPackaged ? [] : [app.getAppPath()])];
  mkdirSync(dirname(entry), { recursive: true });
  writeFileSync(entry, `[Desktop Entry]\nType=Application\nName=Muster\nExec=${command.map(quoted).join(' ')}\n`);
}
