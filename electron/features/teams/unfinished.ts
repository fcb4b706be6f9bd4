import { clipped } from '../../../shared/util/text';
import { defused } from '../../agents/labels';
import type { Origin } from '../../agents/member';
import type { Supervisor } from '../../agents/supervisor';
import type { Teams } from './teams';

const TASK_CHARS = 20_000;
const GO_ON = 'Your earlier work was cut short. Carry on where you were.';

/**
 * Work that a usage limit, a change of view or a hand-over has stopped stays with its agent, since a second start would
 * run its commands twice. The answers that it owed wait for the turn that carries it on.
 */
export class Unfinished {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  add({ record: { member } }: Supervisor, owed: Origin[]): void {
    member.unfinished = [...(member.unfinished ?? []), ...owed];
  }

  /** Before the stop of a hand-over, which then gives no task back and tells nobody that no answer comes. */
  setAside(agent: Supervisor): void {
    agent.ledger.commit(({ member }) => {
      this.add(agent, [...member.turn.owed, ...(member.cut?.origins ?? [])]);
      member.turn.owed = [];
      member.cut = undefined;
      member.isSidelined = true;
    });
  }

  /** What the successor must know of the agent's task, whatever its brief says. */
  passOn(agent: Supervisor): string | undefined {
    const task = this.teams.board.keepWith(agent);
    if (!task) return undefined;
    return [
      `This work is task ${task.id}, which you now hold. It began as:`,
      defused(clipped(task.text, TASK_CHARS)).replace(/^/gm, '> '),
      `Do not repeat what is done already. End it by calling finish_task with the id ${task.id}.`,
    ].join('\n\n');
  }

  /** Called as a turn starts. One that a teammate asked for is about something else. */
  takeUp(agent: Supervisor): void {
    const { member } = agent.record;
    const { unfinished, turn } = member;
    if (!unfinished || turn.owed.length > 0 || turn.hops > 0 || agent.record.launch?.ending) return;
    member.unfinished = undefined;
    this.teams.replies.owe(agent, unfinished, 0);
  }

  /** Called when another turn has completed, which shows that the limit is over. */
  remind(agent: Supervisor): void {
    const { member, launch } = agent.record;
    const { unfinished: origins } = member;
    if (!origins || launch?.ending) return;
    member.unfinished = undefined;
    if (origins.length > 0) this.teams.mail.note(agent, GO_ON, { origins, hops: 0 }, 'first');
  }
}
