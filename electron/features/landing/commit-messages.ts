import { z } from 'zod';
import { excerpt } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Transcripts } from '../../store/transcripts';
import type { CheckpointHistory } from '../checkpoints/history';
import type { GitStatusTracker } from '../git-status/tracker';
import type { WorkingCopies } from '../worktrees/working-copy';
import { commitTemplate, inStyleOf, recentSubjects, withTemplate } from './commit-style';

const SUBJECT_CHARS = 72;

/** The transcript's last row when the agent's work last landed, and when Muster last committed it. */
const lastCommitSchema = z.object({ landedSeq: z.number().optional(), committedSeq: z.number().optional() });
const draftSchema = z.object({ message: z.string().optional() });

interface Deps {
  agents: Agents;
  transcripts: Transcripts;
  history: CheckpointHistory;
  workingCopies: WorkingCopies;
  gitStatus: GitStatusTracker;
}

/** Suggests a commit message from an agent's prompts, in the repository's style, and keeps the one that the user is typing. */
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
  sinceLanding(agent: AgentHandle): Promise<string> {
    const task = this.firstTaskAfter(agent, this.lastCommits.get(agent)?.landedSeq);
    return this.draft(agent, task || `Work of ${agent.record.name}`);
  }

  /** For its work since Muster last committed it. */
  sinceCommit(agent: AgentHandle): Promise<string> {
    const task = this.firstTaskAfter(agent, this.lastCommits.get(agent)?.committedSeq);
    return task ? this.draft(agent, task) : this.sinceLanding(agent);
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

  private async draft(agent: AgentHandle, task: string): Promise<string> {
    const { workingCopies, gitStatus } = this.deps;
    const { git, userFolder } = await workingCopies.of(agent).repository();
    const { base, files = [] } = gitStatus.cached(agent) ?? (await gitStatus.read(agent));
    const [subjects, template] = await Promise.all([
      recentSubjects(git, base?.tip ?? 'HEAD'),
      commitTemplate(git, userFolder),
    ]);
    return withTemplate(
      inStyleOf(
        subjects,
        task,
        files.map(({ path }) => path),
      ),
      template,
    );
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
