import { join } from 'node:path';
import { BrowserWindow, nativeTheme, type WebContents } from 'electron';
import type { DesktopEvent } from '../../shared/contract/desktop/bridge';
import { CHANNELS } from '../../shared/contract/desktop/channels';
import type { HostEvent } from '../../shared/contract/events';
import { icon } from './icons';
import { PAGE_URL } from './page';

export interface WindowSize {
  width: number;
  height: number;
}

interface Listener {
  onFocus(): void;
  onPageGone(): void;
  onResized(size: WindowSize): void;
}

const RESIZE_SETTLE_MS = 500;
const ICON_DELAY_MS = 800;
/** A page that crashes again sooner than this is not reloaded, to avoid a crash loop. */
const RELOAD_GAP_MS = 1000;

/** The app's only window. Closing it destroys it, and showing it creates it again. */
export class MainWindow {
  /** The agents whose tabs are in front. */
  front: string[] = [];
  private readonly listener: Listener;
  private size: WindowSize;
  private window: BrowserWindow | undefined;
  /** Events that are queued until the page listens. Undefined once it does. */
  private waiting: DesktopEvent[] | undefined = [];

  constructor(size: WindowSize, listener: Listener) {
    this.size = size;
    this.listener = listener;
  }

  get browserWindow(): BrowserWindow | undefined {
    return this.window;
  }

  owns(contents: WebContents): boolean {
    return contents === this.window?.webContents;
  }

  isWatching(agentId: string): boolean {
    return Boolean(this.window?.isFocused() && !this.window.isMinimized()) && this.front.includes(agentId);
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
  send(event: HostEvent | DesktopEvent): void {
    // Only the tabs in front have a transcript on the screen.
    if ((event.type === 'rows' || event.type === 'live') && !this.front.includes(event.agentId)) return;
    const contents = this.window?.webContents;
    if (contents && !contents.isDestroyed() && !contents.isCrashed()) contents.send(CHANNELS.event, event);
  }

  pageListens(): void {
    for (const event of this.waiting ?? []) this.send(event);
    this.waiting = undefined;
  }

  private pageGone(): void {
    this.waiting ??= [];
    this.front = [];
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
      settling = setTimeout(() => this.listener.onResized(this.size), RESIZE_SETTLE_MS);
    });
    window.on('focus', () => this.listener.onFocus());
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
