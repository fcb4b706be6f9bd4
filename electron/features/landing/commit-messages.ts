import { z } from 'zod';
import { excerpt } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Transcripts } from '../../store/transcripts';
import type { CheckpointHistory } from '../checkpoints/history';

const SUBJECT_CHARS = 72;

/** The transcript's last row when the agent's work last landed, and when Muster last committed it. */
const lastCommitSchema = z.object({ landedSeq: z.number().optional(), committedSeq: z.number().optional() });
const draftSchema = z.object({ message: z.string().optional() });

interface Deps {
  agents: Agents;
  transcripts: Transcripts;
  history: CheckpointHistory;
}

/** Suggests a commit message from an agent's prompts, and keeps the one that the user is typing. */
export class CommitMessages {
  private readonly deps: Deps;
  private readonly lastCommits: Slice<z.infer<typeof lastCommitSchema>>;
  private readonly drafts: Slice<z.infer<typeof draftSchema>>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.lastCommits = deps.agents.slice('lastCommit', lastCommitSchema, { isLazy: true });
    this.drafts = deps.agents.slice('commitDraft', draftSchema, { isLazy: true });
  }

  /** For all of its work since it last landed. */
  sinceLanding(agent: AgentHandle): string {
    return this.firstTaskAfter(agent, this.lastCommits.get(agent)?.landedSeq) || `Work of ${agent.record.name}`;
  }

  /** For its work since Muster last committed it. */
  sinceCommit(agent: AgentHandle): string {
    return this.firstTaskAfter(agent, this.lastCommits.get(agent)?.committedSeq) || this.sinceLanding(agent);
  }

  draftOf(agent: AgentHandle): string | undefined {
    return this.drafts.get(agent)?.message;
  }

  saveDraft(agent: AgentHandle, message: string): void {
    this.drafts.set(agent, message ? { message } : undefined);
  }

  /** `typed` is the user's own message. The draft stays unless that was used. */
  markCommitted(agent: AgentHandle, typed: string | undefined): void {
    if (typed) this.drafts.set(agent, undefined);
    this.lastCommits.set(agent, { ...this.lastCommits.get(agent), committedSeq: agent.transcript.lastSeq });
  }

  markLanded(agent: AgentHandle): void {
    const { lastSeq } = agent.transcript;
    this.drafts.set(agent, undefined);
    this.lastCommits.set(agent, { committedSeq: lastSeq, landedSeq: lastSeq });
  }

  /** The first line of the first prompt after a row, leaving out commands and turns that were undone. */
  private firstTaskAfter(agent: AgentHandle, afterSeq = 0): string {
    const { transcripts, history } = this.deps;
    const prompts = transcripts.promptsSince(agent.record.id, afterSeq);
    const turns = history.of(agent).list.flatMap(({ row, undoneAt }) => (row ? { seq: row.seq, undoneAt } : []));
    const task = prompts.find(({ text, seq }, at) => {
      const turn = turns.find(
        (each) => each.seq > seq && each.seq < (prompts[at + 1]?.seq ?? Number.POSITIVE_INFINITY),
      );
      return !/^\s*[/!]/.test(text) && turn?.undoneAt === undefined;
    });
    return excerpt(task?.text.trim().split('\n')[0] ?? '', SUBJECT_CHARS).replace(/\.$/, '');
  }
}
