// One pass over a view: what has changed on one side since the last pass is copied to the other.

import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { decodePath, encodePath } from '../../platform/path-bytes';
import { swapText } from './files';
import {
  copyIndex,
  type IndexStamps,
  indexStamp,
  isOnlyRefreshed,
  makeSafe,
  putIndexInside,
  putIndexOutside,
} from './index-file';
import { importObjects } from './objects';
import {
  abortFiles,
  commitsIn,
  newLogEntries,
  operationFiles,
  putAbortFiles,
  readOperationFile,
  STEP_FOLDERS,
} from './operations';
import { outsideGit } from './outside-git';
import type { GitView } from './places';
import { branchName, isObjectId, ownRefs, RefFiles, showRefs } from './refs';

/** What both sides had when they last agreed. */
export interface Agreed {
  /** By the name of a file or a ref. */
  values: Record<string, string | undefined>;
  index: IndexStamps;
  /** How much of the view's log of HEAD has been copied. */
  logOffset: number;
  /** Saved before the real branch moves here, so that the move is known as the sandbox's own after a crash. */
  movingTo?: string;
}

/** A change that waits until the repository has the objects of its commits. */
interface Outgoing {
  commits: string[];
  apply(): unknown;
}

interface Deps {
  save(): void;
  notify(message: string): void;
}

export class Exchange {
  /** False if git held a lock, or changed a file meanwhile. The next pass tries again. */
  isDone = true;
  private readonly view: GitView;
  private readonly agreed: Agreed;
  private readonly deps: Deps;
  private readonly outgoing: Outgoing[] = [];
  private readonly inside: RefFiles;
  private readonly outside: RefFiles;
  /** A commit or a checkout outside decides over the index and HEAD. Otherwise the sandbox does. */
  private hasMovedOutside = false;

  constructor(view: GitView, agreed: Agreed, deps: Deps) {
    this.view = view;
    this.agreed = agreed;
    this.deps = deps;
    this.inside = new RefFiles(view.inside);
    this.outside = new RefFiles(view.outside);
  }

  /** Throws if git refuses what the sandbox has made. Changes from outside are in the view even then. */
  async run(): Promise<void> {
    const { view, agreed, outgoing } = this;
    const log = newLogEntries(view, agreed.logOffset);
    this.exchangeBranch();
    if (this.exchangeHead()) this.showOtherRefs();
    for (const name of operationFiles(view)) this.exchangeFile(name);
    for (const name of STEP_FOLDERS) this.exchangeSteps(name);
    const index = await this.exchangeIndex();
    // An entry that names a bad commit must not hold up later commits.
    agreed.logOffset = log.end;
    const commits = [...outgoing.flatMap((change) => change.commits), ...log.commits];
    if (commits.length > 0 || index) await importObjects(view, commits, index);
    if (log.text) {
      mkdirSync(join(view.gitDir, 'logs'), { recursive: true });
      appendFileSync(join(view.gitDir, 'logs/HEAD'), log.text, 'latin1');
    }
    for (const change of outgoing) await change.apply();
  }

  private settle(name: string, value: string | undefined, isWritten = true): void {
    if (isWritten) this.agreed.values[name] = value;
    else this.isDone = false;
  }

  private goesOut(name: string, inside: string | undefined, outside: string | undefined): boolean {
    const agreed = this.agreed.values[name];
    return inside !== agreed && (outside === agreed || !this.hasMovedOutside);
  }

  private exchangeBranch(): void {
    const { view, agreed, deps } = this;
    const { ref } = view;
    const [inside, outside] = [this.inside.idOf(ref), this.outside.idOf(ref)];
    if (!ref) return;
    if (!outside) {
      // The user has renamed or deleted it.
      if (inside && inside === agreed.values[ref]) swapText(view, view.inside, ref, `${inside}\n`, undefined);
      return;
    }
    if (inside === outside || agreed.movingTo === outside) this.settle(ref, outside);
    agreed.movingTo = undefined;
    if (inside === outside) return;
    const before = agreed.values[ref];
    // From the common folder, git adds nothing to the log of the worktree's HEAD.
    const update = (...args: string[]): Promise<string> =>
      outsideGit({ ...view, gitDir: view.commonDir }, ['update-ref', '--no-deref', '-m', 'from the sandbox', ...args]);
    if (inside && outside === before) {
      const apply = async (): Promise<void> => {
        agreed.movingTo = inside;
        deps.save();
        await update(ref, inside, outside);
        this.settle(ref, inside);
      };
      return void this.outgoing.push({ commits: [inside], apply });
    }
    this.hasMovedOutside = outside !== before;
    const takeOutside = (): void =>
      this.settle(ref, outside, swapText(view, view.inside, ref, this.inside.loose.get(ref), `${outside}\n`));
    if (!inside || !before || inside === before) return takeOutside();
    const saved = `${ref}-sandbox-${inside.slice(0, 8)}`;
    const apply = async (): Promise<void> => {
      await update(saved, inside);
      takeOutside();
      deps.notify(
        `${branchName(ref)} changed outside the sandbox at the same time as inside. The sandbox's commits are on ${branchName(saved)}.`,
      );
    };
    this.outgoing.push({ commits: [inside], apply });
  }

  /** On any other branch than its own, the other side gets a detached HEAD. So no commit of Muster's moves that branch. */
  private exchangeHead(): boolean {
    const { view, agreed } = this;
    const name = view.own('HEAD');
    const targetOf = (text = ''): string => decodePath(/^ref: (.+)/.exec(text)?.[1] ?? text.trim());
    const meaningOf = (text: string | undefined, refs: RefFiles): string | undefined => {
      const target = targetOf(text);
      if (target === view.ref) return encodePath(`ref: ${target}\n`);
      const id = isObjectId(target) ? target : refs.idOf(target);
      return id && `${id}\n`;
    };
    const [insideText, outsideText] = [view.inside.read(name), view.outside.read(name)];
    const inside = meaningOf(insideText, this.inside);
    const outside = meaningOf(outsideText, this.outside) ?? outsideText;
    // A branch that has no commit yet, as after `git checkout --orphan`.
    if (!inside && targetOf(insideText).startsWith('refs/heads/') && outside === agreed.values.HEAD) return true;
    this.hasMovedOutside ||= outside !== agreed.values.HEAD && outside !== inside;
    if (inside === outside) this.settle('HEAD', inside);
    else if (inside && this.goesOut('HEAD', inside, outside))
      this.outgoing.push({
        commits: [inside.trim()].filter(isObjectId),
        apply: () => this.settle('HEAD', inside, swapText(view, view.outside, name, outsideText, inside)),
      });
    else {
      this.settle('HEAD', outside, swapText(view, view.inside, name, insideText, outside));
      return this.isDone;
    }
    // A real branch is put back, which must not move HEAD away from the files.
    const isOnRealBranch = inside !== insideText && this.outside.all.has(targetOf(insideText));
    if (isOnRealBranch && !swapText(view, view.inside, name, insideText, inside)) this.isDone = false;
    return this.isDone;
  }

  private showOtherRefs(): void {
    const { view, deps } = this;
    const { moved, isDone } = showRefs(view, this.inside, this.outside);
    const rule = `The sandbox can change ${view.ref ? `only the branch ${branchName(view.ref)}` : 'no branch'}.`;
    for (const ref of moved) deps.notify(`${branchName(ref)} was not moved. ${rule}`);
    for (const ref of ownRefs(view, this.inside))
      if (ref !== 'refs/stash' && isDone && !this.outside.all.has(ref) && !this.inside.packed.has(ref))
        deps.notify(`The branch ${branchName(ref)} exists only in the sandbox. ${rule}`);
    this.isDone &&= isDone;
  }

  private exchangeFile(name: string): void {
    const { view } = this;
    const inside = readOperationFile(view, view.inside, name);
    const outside = readOperationFile(view, view.outside, name);
    if (inside === outside) this.settle(name, inside);
    else if (this.goesOut(name, inside, outside))
      this.outgoing.push({
        commits: commitsIn(name, inside),
        apply: () => this.settle(name, inside, swapText(view, view.outside, view.own(name), outside, inside)),
      });
    else this.settle(name, outside, swapText(view, view.inside, view.own(name), inside, outside));
  }

  private exchangeSteps(name: string): void {
    const { view } = this;
    const agreed = this.agreed.values[name];
    const isOutside = view.outside.stat(view.own(name)) !== undefined;
    // The user's own rebase.
    if (isOutside && !agreed) return;
    if (!isOutside && agreed) {
      view.inside.remove(view.own(name));
      return this.settle(name, undefined);
    }
    const files = abortFiles(view, name);
    const value = files && JSON.stringify(files);
    const apply = (): void => {
      putAbortFiles(view, name, files);
      this.settle(name, value);
      this.deps.save();
    };
    if (value !== agreed) this.outgoing.push({ commits: Object.values(files ?? {}).filter(isObjectId), apply });
  }

  /** Returns the path of the copy that is to go out. */
  private async exchangeIndex(): Promise<string | undefined> {
    const { view, agreed } = this;
    const [inside, outside] = [indexStamp(view, view.inside), indexStamp(view, view.outside)];
    const settle = (stamps: IndexStamps | undefined): void => {
      if (stamps) agreed.index = stamps;
      else this.isDone = false;
    };
    const hasChangedOutside = outside !== agreed.index.outside;
    if (!inside || inside === agreed.index.inside || (hasChangedOutside && this.hasMovedOutside)) {
      if (outside && (hasChangedOutside || !inside)) settle(await putIndexInside(view, inside));
      return undefined;
    }
    const copy = await copyIndex(view, view.inside);
    if (!copy) return void settle(undefined);
    if (hasChangedOutside && outside && (await isOnlyRefreshed(view, copy)))
      return void settle(await putIndexInside(view, inside));
    // First, so that a bad index stops the rest, and a branch never moves without its index.
    this.outgoing.unshift({
      commits: [],
      apply: async () => {
        await makeSafe(view, copy);
        settle(await putIndexOutside(view, copy, outside));
      },
    });
    return copy.path;
  }
}
