import { join } from 'node:path';
import { BrowserWindow, nativeTheme, type WebContents } from 'electron';
import type { DesktopEvent } from '../../shared/contract/desktop/bridge';
import { CHANNELS } from '../../shared/contract/desktop/channels';
import type { SessionEvent } from '../../shared/contract/sessions/protocol';
import { icon } from './icons';
import { PAGE_URL } from './page';

export interface WindowSize {
  width: number;
  height: number;
}

interface Listener {
  /** A minimised window does not count as having the focus. */
  onFocusChanged(hasFocus: boolean): void;
  /** The user has come back to the window. */
  onActivated(): void;
  onPageGone(): void;
  onResized(size: WindowSize): void;
}

const RESIZE_SETTLE_MS = 500;
const ICON_DELAY_MS = 800;
/** A page that crashes again sooner than this is not reloaded, to avoid a crash loop. */
const RELOAD_GAP_MS = 1000;

/** The app's only window. Closing it destroys it, and showing it creates it again. */
export class MainWindow {
  /** The size that it opens with. */
  size: WindowSize | undefined;
  private readonly listener: Listener;
  private window: BrowserWindow | undefined;
  /** Events that are queued until the page listens. Undefined once it does. */
  private waiting: DesktopEvent[] | undefined = [];

  constructor(listener: Listener) {
    this.listener = listener;
  }

  get browserWindow(): BrowserWindow | undefined {
    return this.window;
  }

  owns(contents: WebContents): boolean {
    return contents === this.window?.webContents;
  }

  /** Brings the window to the front, and tells the page once it listens. */
  show(event?: DesktopEvent): void {
    this.window ??= this.create();
    if (this.window.isMinimized()) this.window.restore();
    this.window.show();
    this.window.focus();
    if (event && this.waiting) this.waiting.push(event);
    else if (event) this.send(event);
  }

  /** Events are dropped while there is no page, since a new page starts from a snapshot. */
  send(event: SessionEvent | DesktopEvent): void {
    const contents = this.window?.webContents;
    if (contents && !contents.isDestroyed() && !contents.isCrashed()) contents.send(CHANNELS.event, event);
  }

  pageListens(): void {
    for (const event of this.waiting ?? []) this.send(event);
    this.waiting = undefined;
  }

  private pageGone(): void {
    this.waiting ??= [];
    this.listener.onPageGone();
  }

  private create(): BrowserWindow {
    const window = new BrowserWindow({
      ...this.size,
      minWidth: 720,
      minHeight: 480,
      title: 'Muster',
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#111317' : '#ffffff',
      webPreferences: {
        preload: join(import.meta.dirname, '..', 'preload', 'preload.cjs'),
        sandbox: true,
        contextIsolation: true,
        spellcheck: false,
      },
    });
    const { webContents } = window;
    webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
    webContents.on('will-frame-navigate', (event) => event.preventDefault());
    webContents.on('did-navigate', () => this.pageGone());
    let crashedAt = Number.NEGATIVE_INFINITY;
    webContents.on('render-process-gone', () => {
      this.pageGone();
      if (performance.now() - crashedAt > RELOAD_GAP_MS)
        setImmediate(() => window.isDestroyed() || webContents.reload());
      crashedAt = performance.now();
    });

    let settling: NodeJS.Timeout | undefined;
    window.on('resize', () => {
      const { width, height } = window.getNormalBounds();
      this.size = { width, height };
      clearTimeout(settling);
      settling = setTimeout(() => this.listener.onResized({ width, height }), RESIZE_SETTLE_MS);
    });
    window.on('focus', () => this.listener.onActivated());
    const reportFocus = (): void => this.listener.onFocusChanged(window.isFocused() && !window.isMinimized());
    window.on('focus', reportFocus).on('restore', reportFocus);
    const reportBlur = (): void => this.listener.onFocusChanged(false);
    window.on('blur', reportBlur).on('minimize', reportBlur).on('closed', reportBlur);
    // A window can get the focus as it is made, before anything listens.
    webContents.on('did-navigate', reportFocus);
    // On X11, a window that the window manager restores is never told that it has the focus, and takes no keys.
    window.on('restore', () => webContents.focus());
    window.on('closed', () => {
      this.window = undefined;
      this.pageGone();
    });
    void window.loadURL(PAGE_URL).catch(() => {});
    // The icon is set later, because decoding it would delay the page.
    if (process.platform !== 'darwin')
      setTimeout(() => window.isDestroyed() || window.setIcon(icon('icon').resize({ width: 128 })), ICON_DELAY_MS);
    return window;
  }
}
