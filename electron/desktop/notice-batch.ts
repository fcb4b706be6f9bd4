import type { Notice } from '../../shared/contract/agents/schemas';
import { type Announcement, announcementOf } from '../../shared/format/announcement';

/** How long a notice waits to see whether it is the first of a crowd. */
const LEAD_MS = 60;
/** How long it waits for the rest of one. */
const GATHER_MS = 1000;
const LEAST_GROUP = 3;

interface Surroundings {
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

/** Holds a notice while other agents are ending too, so that a crowd makes one announcement. */
export class NoticeBatch {
  private readonly around: Surroundings;
  private readonly gathered = new Map<string, Notice>();
  private timer: NodeJS.Timeout | undefined;

  constructor(around: Surroundings) {
    this.around = around;
  }

  add(notice: Notice): void {
    this.gathered.set(notice.agentId, notice);
    if (this.around.isAnyWorking() || this.around.isAnyEnding())
      this.timer ??= setTimeout(() => this.afterLead(), LEAD_MS);
    else this.flush();
  }

  private afterLead(): void {
    if (this.gathered.size > 1 || this.around.isAnyEnding())
      this.timer = setTimeout(() => this.flush(), GATHER_MS - LEAD_MS);
    else this.flush();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const notices = [...this.gathered.values()].filter(this.around.isNews);
    this.gathered.clear();
    for (const announcement of notices.length >= LEAST_GROUP ? [group(notices)] : notices.map(announcementOf))
      this.around.announce(announcement);
  }
}
