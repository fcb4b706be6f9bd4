import type { TerminalTheme } from '../../../shared/contract/agents/terminal';
import { KEEPER_SOCKETS } from '../protocol';
import { KeeperLink, type ServeTools } from './keeper-link';

/** Finds the home's keepers, starts one when a process first needs it, and reports when one dies. */
export class Keepers {
  private readonly home: string;
  private readonly entriesDir: string;
  private readonly onDeath: (instance: string) => void;
  private readonly serveTools: ServeTools;
  private starting: Promise<KeeperLink> | undefined;
  private readonly links = new Set<KeeperLink>();
  /** The keeper of the newest protocol. */
  private current: KeeperLink | undefined;
  private theme: TerminalTheme | undefined;
  private isClosed = false;

  constructor(home: string, entriesDir: string, onDeath: (instance: string) => void, serveTools: ServeTools) {
    this.serveTools = serveTools;
    this.home = home;
    this.entriesDir = entriesDir;
    this.onDeath = onDeath;
  }

  async findRunning(): Promise<KeeperLink[]> {
    const found = await Promise.all(KEEPER_SOCKETS.map((name) => KeeperLink.connect(this.home, this.serveTools, name)));
    return found.flatMap((link, age) => (link ? this.use(link, age === 0) : []));
  }

  async ensure(): Promise<KeeperLink> {
    if (this.current) return this.current;
    this.starting ??= KeeperLink.start(this.home, this.entriesDir, this.serveTools)
      .then((link) => this.use(link, true))
      .finally(() => {
        this.starting = undefined;
      });
    return this.starting;
  }

  setTheme(theme: TerminalTheme): void {
    this.theme = theme;
    for (const link of this.links) link.notify('setTheme', { theme });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.links].map((link) => link.close()));
  }

  private use(link: KeeperLink, isCurrent: boolean): KeeperLink {
    this.links.add(link);
    if (isCurrent) this.current = link;
    else link.closeWhenEmpty();
    if (this.theme) this.setTheme(this.theme);
    if (this.isClosed) void link.close();
    void link.closed.then(() => {
      this.links.delete(link);
      if (isCurrent) this.current = undefined;
      if (!this.isClosed) this.onDeath(link.instance);
    });
    return link;
  }
}
