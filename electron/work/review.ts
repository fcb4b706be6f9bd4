import type { Receipt } from '../../shared/agent';
import { type CommandParams, startSchema } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { fenced } from '../../shared/text';
import type { Changes, Comment, FileDiff, Scope } from '../../shared/work';
import type { Supervisor } from '../agents/supervisor';
import { changedFiles, type FileRange, fileDiff, patchOf } from '../workspaces/git/diff';
import { keep } from '../workspaces/git/refs';
import {
  commentsMessage,
  markViewed,
  NO_NOTES,
  type ReviewNotes,
  withComment,
  withoutComments,
  withViewed,
} from './review-notes';
import type { Work } from './work';

/** A longer diff would fill the reviewer's context before it has read any file. */
const MAX_PROMPT_PATCH_BYTES = 100_000;

declare module '../store/store' {
  interface AgentData {
    review: ReviewNotes;
  }
}

/** What an agent has changed, and what the person has to say about it. */
export class Review {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  async changes(agent: Supervisor, scope: Scope): Promise<Changes> {
    await this.work.checkpoints.saved(agent);
    const site = await this.work.survey.fresh(agent);
    const { checkout, snapshot } = site;
    const { reviewed } = this.notes(agent);
    const [from, to] =
      typeof scope === 'number'
        ? this.turn(agent, scope)
        : [(scope === 'unreviewed' && reviewed) || site.from, snapshot.tree];
    const files = from === site.from && to === snapshot.tree ? site.files : await changedFiles(checkout.git, from, to);
    return {
      from,
      to,
      root: checkout.root,
      files: withViewed(this.notes(agent), files),
      leftOut: snapshot.leftOut ?? [],
    };
  }

  async patch(agent: Supervisor, from: string, to: string): Promise<string> {
    return patchOf((await this.work.requireCheckout(agent)).git, from, to);
  }

  async file(agent: Supervisor, range: FileRange): Promise<FileDiff> {
    return fileDiff((await this.work.requireCheckout(agent)).git, range);
  }

  markViewed(agent: Supervisor, file: { path: string; id: string; isViewed: boolean }): void {
    this.save(agent, markViewed(this.notes(agent), file));
  }

  async finish(agent: Supervisor, reviewed: string): Promise<void> {
    const { git } = await this.work.requireCheckout(agent);
    const before = this.notes(agent).reviewed;
    await keep(git, `${agent.record.id}/review`, [reviewed], before ? [before] : []);
    this.save(agent, { reviewed });
  }

  comments(agent: Supervisor): Comment[] {
    return this.notes(agent).comments;
  }

  comment(agent: Supervisor, comment: Comment): Comment[] {
    this.save(agent, withComment(this.notes(agent), comment));
    return this.comments(agent);
  }

  async send(agent: Supervisor): Promise<Receipt> {
    const comments = this.comments(agent);
    const receipt = await this.work.tell(agent, commentsMessage(comments));
    this.save(agent, withoutComments(this.notes(agent), comments));
    return receipt;
  }

  async ask(
    agent: Supervisor,
    { provider, scope, id }: Omit<CommandParams<'review.ask'>, 'agent'>,
  ): Promise<Supervisor> {
    const { name, cwd } = agent.record;
    const { roster } = this.work;
    const { label, modes } = roster.findProvider(provider).info;
    if (!modes.includes('plan'))
      throw new MusterError('unsupported', `${label} has no mode in which it can only read.`);
    const { from, to, files } = await this.changes(agent, scope);
    if (files.length === 0) throw new MusterError('nothing-to-do', `${name} has no changes to review.`);
    const diff = await patchOf((await this.work.requireCheckout(agent)).git, from, to, MAX_PROMPT_PATCH_BYTES).then(
      (patch) => fenced(patch, 'diff'),
      () => `The diff is long. Read it with \`git diff ${from} ${to}\`.`,
    );
    const prompt = `Review the changes that the agent ${name} made in this folder. Change nothing and make no plan: answer with the bugs, risks and missing tests that you find, the worst first, each with its file and line.\n\n${diff}`;
    const params = { id, name: `${name.slice(0, 50)}-review`, provider, cwd, view: 'chat', mode: 'plan', prompt };
    return roster.start(startSchema.parse(params), {
      parent: agent,
      isNameLoose: true,
    });
  }

  private turn(agent: Supervisor, seq: number): [string, string] {
    const checkpoint = this.work.checkpoints.history(agent).list.find(({ row }) => row?.seq === seq);
    if (!checkpoint)
      throw new MusterError('no-checkpoint', `Row ${seq} of ${agent.record.name} ends no turn with saved changes.`);
    return checkpoint.made;
  }

  private notes({ record }: Supervisor): ReviewNotes {
    return this.work.store.agentData(record.id, 'review') ?? NO_NOTES;
  }

  private save(agent: Supervisor, change: Partial<ReviewNotes>): void {
    this.work.store.saveAgentData(agent.record.id, 'review', { ...this.notes(agent), ...change });
  }
}
