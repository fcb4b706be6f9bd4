// A real desktop without a screen: X, a session bus, a window manager, a tray and a notification daemon.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { writeFiles } from './rig.ts';

const firstLine = async (child) => String((await once(child.stdout, 'data'))[0]).trim();

/** Adds the desktop to the rig's environment. Its processes end with the rig. */
export async function startDesktop(rig, { hasTray = true } = {}) {
  const { env, home } = rig;
  const start = (file, ...args) => spawn(file, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const run = (file, ...args) => execFileSync(file, args, { env, encoding: 'utf8' }).trim();
  writeFiles(home, {
    '.config/dunst/dunstrc': '[global]\nmarkup = full\nmouse_left_click = do_action\n[urgency_normal]\ntimeout = 0\n',
    // Stands in for the browser.
    'desktop-bin/xdg-open': '#!/bin/sh\necho "$1" >> "$HOME/opened-links"\n',
  });
  env.PATH = `${join(home, 'desktop-bin')}:${env.PATH}`;
  env.DISPLAY = `:${await firstLine(start('Xvfb', '-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp', '-noreset'))}`;
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
    start('dbus-daemon', '--session', '--nofork', '--print-address', `--address=unix:path=${join(rig.root, 'bus')}`),
  );
  await firstLine(start('openbox', '--startup', 'echo up'));
  if (hasTray)
    start('trayer', '--edge', 'bottom', '--align', 'right', '--widthtype', 'pixel', '--width', '32', '--height', '32');

  let monitored = '';
  const monitor = start('dbus-monitor', "interface='org.freedesktop.Notifications',member='Notify'");
  await firstLine(monitor);
  monitor.stdout.setEncoding('utf8').on('data', (text) => {
    monitored += text;
  });
  const owners = start('dbus-monitor', "member='NameOwnerChanged',arg0='org.freedesktop.Notifications'");
  await firstLine(owners);
  start('dunst');
  for await (const text of owners.stdout) if (String(text).includes('org.freedesktop.Notifications')) break;

  /** The ids of the visible windows that match. A search dies if any window closes during it, and is then made again. */
  const windows = (...match) => {
    const { stdout, stderr } = spawnSync('xdotool', ['search', '--onlyvisible', ...match], { env, encoding: 'utf8' });
    return stderr.includes('BadWindow') ? windows(...match) : stdout.split('\n').filter(Boolean);
  };

  return {
    run,
    windows,
    /** Every notification that was sent to the daemon. */
    notifications: () =>
      [...monitored.matchAll(/member=Notify\n.*\n.*\n.*\n +string "(.*)"\n +string "([\s\S]*?)"\n +array/g)].map(
        ([, title, body]) => ({
          title,
          body,
        }),
      ),
    hasSentIcon: () => /"(image|icon)[-_]data"/.test(monitored),
    displayed: () => Number(run('dunstctl', 'count', 'displayed')),
    clickNotification: () => run('dunstctl', 'action', '0'),
    /** They never time out here, and the daemon draws them all anew for each. */
    dismissNotifications: () => run('dunstctl', 'close-all'),
    photograph: (path) => run('import', '-window', 'root', path),
  };
}

/** An unlocked keychain on the desktop's bus. */
export async function startKeyring({ env }) {
  env.XDG_CURRENT_DESKTOP = 'GNOME';
  const options = { env, stdio: ['pipe', 'pipe', 'ignore'] };
  const owners = spawn('dbus-monitor', ["member='NameOwnerChanged',arg0='org.freedesktop.secrets'"], options);
  await firstLine(owners);
  spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], options).stdin.end('made-up');
  for await (const text of owners.stdout) if (String(text).includes('org.freedesktop.secrets')) break;
}
