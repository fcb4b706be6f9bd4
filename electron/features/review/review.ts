import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { MAX_MESSAGE_CHARS } from '../../../shared/contract/limits';
import type { Changes, Comment, FileDiff, Scope } from '../../../shared/contract/review/schemas';
import { fenced } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { changedEntries, changedFiles, type FileRange, fileDiff, followLine, isAbsent, patchOf } from '../../git/diff';
import { mergeTrees, resolveConflictsFrom } from '../../git/merge';
import { treeWith } from '../../git/trees';
import type { Site } from '../worktrees/site';
import type { Work } from '../worktrees/work';
import {
  commentMessages,
  markViewed,
  NO_NOTES,
  placeComments,
  type ReviewNotes,
  reviewObjects,
  reviewOwner,
  withComment,
  withoutComments,
  withViewed,
} from './review-notes';

/** A longer diff would fill the reviewer's context before it has read any file. */
const MAX_PROMPT_PATCH_CHARS = 100_000;

/** What an agent has changed, and what the user has to say about it. */
export class Review {
  private readonly work: Work;
  private readonly shown = new WeakMap<Supervisor, Changes>();

  constructor(work: Work) {
    this.work = work;
  }

  async changes(agent: Supervisor, scope: Scope): Promise<Changes> {
    await this.work.checkpoints.filesRead(agent);
    const site = await this.work.survey.fresh(agent);
    const { checkout, snapshot } = site;
    const [from, to] =
      typeof scope === 'number'
        ? this.turn(agent, scope)
        : [scope === 'base' ? site.from : await this.lastReviewed(agent, site), site.to];
    const files = from === site.from && to === site.to ? site.files : await changedFiles(checkout.storeGit, from, to);
    const overlooked = site.tree === snapshot.tree ? undefined : snapshot.overlooked;
    const changes = {
      from,
      to,
      base: site.from,
      root: checkout.root,
      // A file that has grown too large to hold is not deleted.
      files: withViewed(
        this.notes(agent),
        files.filter(({ path, status }) => status !== 'deleted' || !snapshot.leftOut?.includes(path)),
      ),
      leftOut: [snapshot.leftOut, overlooked, snapshot.deferred].flatMap((paths) => paths ?? []),
      submodules: site.submodules,
    };
    this.shown.set(agent, { ...changes, files: [] });
    return changes;
  }

  /** The trees that a window may still be showing. */
  treesOnShow(agent: Supervisor): string[] {
    const { from, to, base } = this.shown.get(agent) ?? {};
    return [from, to, base].filter((tree) => tree !== undefined);
  }

  async patch(agent: Supervisor, from: string, to: string): Promise<string> {
    return patchOf((await this.work.requireCheckout(agent)).storeGit, from, to);
  }

  async file(agent: Supervisor, range: FileRange): Promise<FileDiff> {
    return fileDiff((await this.work.requireCheckout(agent)).storeGit, range);
  }

  markViewed(agent: Supervisor, file: { path: string; id: string; isViewed: boolean }): void {
    this.save(agent, markViewed(this.notes(agent), file));
  }

  async finish(agent: Supervisor, reviewed: string, base?: string): Promise<void> {
    const shown = this.shown.get(agent);
    this.save(agent, { reviewed, reviewedBase: base ?? (shown?.to === reviewed ? shown.base : undefined) });
    await this.keep(agent);
  }

  /** Each on its line between two trees, by default those of all the agent's changes. */
  async comments(agent: Supervisor, range: { from?: string; to?: string } = {}): Promise<Comment[]> {
    if (this.notes(agent).comments.length === 0) return [];
    const { storeGit: git } = await this.work.requireCheckout(agent);
    const { from, to } =
      range.from && range.to ? { from: range.from, to: range.to } : await this.work.survey.fresh(agent);
    return placeComments(this.notes(agent).comments, {
      files: await changedFiles(git, from, to),
      diffOf: ({ path, oldPath }) => fileDiff(git, { from, to, path, oldPath }),
      follow: async ({ blob, line, isOld }, { id, oldId }) => {
        const present = isOld ? oldId : id;
        if (!blob) return undefined;
        if (blob === present || isAbsent(present)) return blob === present ? line : null;
        return followLine(git, blob, present, line).then(
          (found) => found ?? null,
          () => undefined,
        );
      },
    });
  }

  comment(agent: Supervisor, comment: Comment): void {
    const isNew = !this.notes(agent).comments.some(({ blob }) => blob === comment.blob);
    this.save(agent, withComment(this.notes(agent), comment));
    if (isNew && comment.blob) void this.work.inBackground(this.keep(agent));
  }

  async send(agent: Supervisor, operationId: string = randomUUID()): Promise<CommandResults['review.send']> {
    const send = async (): Promise<CommandResults['review.send']> => {
      const comments = await this.comments(agent);
      const receipts = [];
      for (const message of commentMessages(comments, MAX_MESSAGE_CHARS)) {
        receipts.push(await this.work.tell(agent, message.text, `${operationId} ${receipts.length}`));
        this.save(agent, withoutComments(this.notes(agent), message.comments));
      }
      return { id: '', state: 'queued', ...receipts[0], count: comments.length };
    };
    return this.work.leases.hold([`comments on ${agent.record.id}`], 'the comments', send);
  }

  /** The reviewer is nobody's child, so the agent that it reviews can neither stop nor steer it. */
  async ask(
    agent: Supervisor,
    { provider, scope, id = randomUUID() }: Omit<CommandParams<'review.ask'>, 'agent'>,
  ): Promise<Supervisor> {
    const { name, cwd } = agent.record;
    const { roster, store } = this.work;
    const { label, modes } = roster.findProvider(provider).info;
    if (!modes.includes('plan'))
      throw new MusterError('unsupported', `${label} has no mode in which it can only read.`);
    const { from, to, files } = await this.changes(agent, scope);
    if (files.length === 0) throw new MusterError('nothing-to-do', `${name} has no changes to review.`);
    const patch = await this.patch(agent, from, to);
    const path = patch.length > MAX_PROMPT_PATCH_CHARS ? store.files.pathOf(id, 'changes.diff') : undefined;
    if (path) await writeFile(path, patch, { mode: 0o600 });
    const diff = path ? `The diff is long. Read it in ${path}.` : fenced(patch, 'diff');
    const prompt = `Review the changes that the agent ${name} made in this folder. Change nothing and make no plan: answer with the bugs, risks and missing tests that you find, the worst first, each with its file and line.\n\n${diff}`;
    const params = { id, name: `${name.slice(0, 50)}-review`, provider, cwd, view: 'chat', mode: 'plan', prompt };
    return roster.start(startSchema.parse({ ...params, addDirs: path ? [dirname(path)] : [] }), { isNameLoose: true });
  }

  /** The tree of the last review, with whatever has come from the base since. Where that clashes, the file shows whole. */
  private async lastReviewed(agent: Supervisor, { checkout: { storeGit: git }, from, to }: Site): Promise<string> {
    const { reviewed, reviewedBase } = this.notes(agent);
    if (!reviewed) return from;
    if (reviewedBase) return resolveConflictsFrom(git, await mergeTrees(git, reviewedBase, reviewed, from), from);
    // With no record of its base, a file that the base has changed since the agent started shows whole, if it shows.
    const pathsBetween = async (a: string, b: string): Promise<Set<string>> =>
      new Set((await changedEntries(git, a, b)).map(({ path }) => path));
    const { start = from } = this.work.checkpoints.history(agent);
    const unsure = (await pathsBetween(start, from)).intersection(await pathsBetween(reviewed, to));
    return treeWith(
      git,
      from,
      (await changedEntries(git, from, reviewed)).filter(({ path }) => !unsure.has(path)),
    );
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
    if (!agent.isDisposed)
      this.work.store.saveAgentData(agent.record.id, 'review', { ...this.notes(agent), ...change });
  }

  private async keep(agent: Supervisor): Promise<void> {
    const { storeGit } = await this.work.requireCheckout(agent);
    await this.work.checkouts.store.keep(reviewOwner(agent.record.id), storeGit, () =>
      reviewObjects(this.notes(agent)),
    );
  }
}
