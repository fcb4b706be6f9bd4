import type { Receipt } from '../../shared/agent';
import { type CommandParams, startSchema } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { fenced } from '../../shared/text';
import type { Changes, Comment, FileDiff, Scope } from '../../shared/work';
import type { Supervisor } from '../agents/supervisor';
import { changedFiles, type FileRange, fileDiff, patchOf } from '../workspaces/git/diff';
import { keep } from '../workspaces/git/refs';
import type { Work } from './work';

const MAX_COMMENTS = 40;
/** A longer diff would fill the reviewer's context before it has read any file. */
const MAX_PROMPT_PATCH_BYTES = 100_000;

/** Its JSON is a stored format. */
interface Notes {
  /** The blob that was viewed, by path. */
  viewed: [path: string, id: string][];
  comments: Comment[];
  /** The tree at the last review. */
  reviewed?: string;
}

declare module '../store/store' {
  interface AgentData {
    review: Notes;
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
    const { reviewed, viewed } = this.notes(agent);
    const [from, to] =
      typeof scope === 'number'
        ? this.turn(agent, scope)
        : [(scope === 'unreviewed' && reviewed) || site.from, snapshot.tree];
    const files = from === site.from && to === snapshot.tree ? site.files : await changedFiles(checkout.git, from, to);
    const blobs = new Map(viewed);
    return {
      from,
      to,
      root: checkout.root,
      files: files.map((file) => ({ ...file, isViewed: blobs.get(file.path) === file.id })),
      leftOut: snapshot.leftOut ?? [],
    };
  }

  async patch(agent: Supervisor, from: string, to: string): Promise<string> {
    return patchOf((await this.work.requireCheckout(agent)).git, from, to);
  }

  async file(agent: Supervisor, range: FileRange): Promise<FileDiff> {
    return fileDiff((await this.work.requireCheckout(agent)).git, range);
  }

  /** It counts as viewed until it changes again. */
  markViewed(agent: Supervisor, { path, id, isViewed }: { path: string; id: string; isViewed: boolean }): void {
    const others = this.notes(agent).viewed.filter(([other]) => other !== path);
    this.save(agent, { viewed: isViewed ? [...others, [path, id]] : others });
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
    const others = this.comments(agent).filter(({ id }) => id !== comment.id);
    if (others.length >= MAX_COMMENTS)
      throw new MusterError('invalid', `A message holds at most ${MAX_COMMENTS} comments; send these first.`);
    const comments = [...others, ...(comment.text.trim() ? [comment] : [])].sort(
      (a, b) => a.path.localeCompare(b.path) || a.line - b.line,
    );
    this.save(agent, { comments });
    return comments;
  }

  async send(agent: Supervisor): Promise<Receipt> {
    const comments = this.comments(agent);
    if (comments.length === 0) throw new MusterError('nothing-to-do', 'There are no comments to send.');
    const parts = comments.map(
      ({ path, line, isOld, code, text }) =>
        `${path}:${line}${isOld ? ' (a line that you removed)' : ''}\n${fenced(code)}\n${text.trim()}`,
    );
    const receipt = await this.work.tell(
      agent,
      ['I have reviewed your changes. Please address these comments.', ...parts].join('\n\n'),
    );
    this.save(agent, { comments: this.comments(agent).filter(({ id }) => !comments.some((sent) => sent.id === id)) });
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

  private notes({ record }: Supervisor): Notes {
    return this.work.store.agentData(record.id, 'review') ?? { viewed: [], comments: [] };
  }

  private save(agent: Supervisor, change: Partial<Notes>): void {
    this.work.store.saveAgentData(agent.record.id, 'review', { ...this.notes(agent), ...change });
  }
}
