import type { Notice } from '../../shared/contract/agents/schemas';
import { type Announcement, announcementOf } from '../../shared/format/announcement';

/** How long a notice waits to see whether others follow. */
const LEAD_MS = 60;
/** How long a group of notices waits for more. */
const GATHER_MS = 1000;
const MIN_GROUP_SIZE = 3;

interface NoticeBatchDeps {
  isAnyWorking(): boolean;
  /** Whether an agent has just stopped working, and its notice is still to come. */
  isAnyEnding(): boolean;
  /** Whether the user still needs to be told. */
  isNews(notice: Notice): boolean;
  announce(announcement: Announcement): void;
}

function group(notices: Notice[]): Announcement {
  const words = { request: ['needs you', 'need you'], failed: ['failed', 'failed'], done: ['is done', 'are done'] };
  const kinds = Object.entries(words).map(([kind, [one, many]]) => {
    const these = notices.filter((notice) => notice.kind === kind);
    return { these, title: these.length === 1 ? `1 agent ${one}` : `${these.length} agents ${many}` };
  });
  const urgentFirst = kinds.flatMap(({ these }) => these);
  return {
    title: kinds.flatMap(({ these, title }) => (these.length > 0 ? title : [])).join(', '),
    body: urgentFirst.map(({ agentName }) => agentName).join(', '),
    agentIds: urgentFirst.map(({ agentId }) => agentId),
  };
}

/** Holds a notice while other agents are ending too, so that several become one notification. */
export class NoticeBatch {
  private readonly deps: NoticeBatchDeps;
  private readonly gathered = new Map<string, Notice>();
  private timer: NodeJS.Timeout | undefined;

  constructor(deps: NoticeBatchDeps) {
    this.deps = deps;
  }

  add(notice: Notice): void {
    this.gathered.set(notice.agentId, notice);
    if (this.deps.isAnyWorking() || this.deps.isAnyEnding()) this.timer ??= setTimeout(() => this.afterLead(), LEAD_MS);
    else this.flush();
  }

  private afterLead(): void {
    if (this.gathered.size > 1 || this.deps.isAnyEnding())
      this.timer = setTimeout(() => this.flush(), GATHER_MS - LEAD_MS);
    else this.flush();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const notices = [...this.gathered.values()].filter(this.deps.isNews);
    this.gathered.clear();
    for (const announcement of notices.length >= MIN_GROUP_SIZE ? [group(notices)] : notices.map(announcementOf))
      this.deps.announce(announcement);
  }
}
