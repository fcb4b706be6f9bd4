import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';
import { clipped } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Board, StoredTask } from './board';
import type { OfferKey, TaskEnd } from './remote-teams';
import type { Teams } from './teams';

type Offered = OfferKey & Pick<StoredTask, 'role' | 'from' | 'text' | 'repository'> & { hops: number };

/** The board's part in the mesh: its own tasks that other hosts may take, and theirs that an agent here has taken. */
export class TasksAway {
  private readonly teams: Teams;
  private readonly board: Board;

  constructor(teams: Teams, board: Board) {
    this.teams = teams;
    this.board = board;
  }

  /** For those that no agent here has taken. From then on an agent here must claim one like any other. */
  offerOpen(): void {
    const { afar, store, pauses } = this.teams;
    for (const task of afar && !pauses.isPaused ? this.board.live.values() : []) {
      if (task.state !== 'open' || task.offer || task.far || !this.board.mayLeaveFamily(task)) continue;
      store.db.transaction(() => {
        const offer = afar?.queues.offer(task, task.asker?.hops ?? 0);
        if (offer) this.board.change(task, { offer });
      });
    }
  }

  /** With no `holder` it is this host's own again. False if that is no first claim on a task of this role. */
  claimed(offer: string, role: string, holder: { peer: string; name: string } | undefined, by?: Supervisor): boolean {
    const task = this.find((own) => own.offer === offer && own.state === 'open' && own.role === role);
    if (!task) return false;
    if (holder) this.board.change(task, { state: 'held', holder: holder.name, peer: holder.peer });
    else this.board.change(task, { offer: undefined });
    if (by && !holder) this.board.offerTo(by, task);
    return true;
  }

  /** It goes back at once if the agent is no longer free, so that it waits for no one agent. */
  adopt({ role, from, text, repository, hops, owner, offer }: Offered, claimant: Supervisor | undefined): void {
    const far = { owner, offer, hops };
    const task = this.board.keep(
      { at: Date.now(), role, text, from, state: 'open', attempts: 0, far, repository },
      undefined,
    );
    for (const agent of claimant ? [claimant] : this.teams.all()) this.board.offerTo(agent, task);
    if (task.state === 'open') this.giveBack(task, 'declined');
  }

  giveBack(task: StoredTask, how: 'returned' | 'declined'): void {
    if (task.far) this.teams.afar?.queues.finish(task, task.far, how, '', 1);
    this.board.change(task, { state: 'cancelled', result: `It went back to ${task.far?.owner}.` });
  }

  /** Tells the mesh of a task that is about to end here. */
  ending(task: StoredTask, state: StoredTask['state'], result: string, hops: number): void {
    const queues = this.teams.afar?.queues;
    if (task.offer) queues?.cancel(task, task.offer);
    const text = clipped(result, MAX_TEAM_TEXT_CHARS);
    if (task.far) queues?.finish(task, task.far, state === 'done' || state === 'ended' ? state : 'failed', text, hops);
  }

  ended(offer: string, peer: string, how: TaskEnd, text: string, hops: number): void {
    const task = this.find((own) => own.offer === offer && own.peer === peer);
    if (!task) return;
    const attempts = task.attempts + Number(how !== 'declined');
    this.board.change(task, { offer: undefined, peer: undefined, attempts });
    if (how === 'returned' || how === 'declined') this.board.reopen(task);
    else this.board.end(task, how, text, task.holder, hops);
  }

  cancelled({ owner, offer }: OfferKey): void {
    const task = this.find(({ far }) => far?.owner === owner && far.offer === offer);
    if (!task) return;
    task.far = undefined;
    this.board.callOff(task);
  }

  /** What a member that has left held goes back on the board, and what it had offered is called off. */
  departed(peer: string): void {
    for (const { offer, far, peer: holder } of [...this.board.live.values()]) {
      if (offer && holder === peer) this.ended(offer, peer, 'returned', '', 1);
      if (far?.owner === peer) this.cancelled(far);
    }
  }

  /** For a host that leaves its space, as the others will have it. */
  abandon(): void {
    for (const task of this.board.live.values()) {
      if (task.far) this.cancelled(task.far);
      if (task.offer) this.board.end(task, 'failed', 'This host left the mesh.', undefined);
    }
  }

  private find(isIt: (task: StoredTask) => boolean): StoredTask | undefined {
    return this.board.live.values().find(isIt);
  }
}
