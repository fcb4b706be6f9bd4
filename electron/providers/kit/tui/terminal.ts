import { setTimeout as delay } from 'node:timers/promises';
import type { Runtime } from '../../../keeper/client/runtime';
import type { Screen } from '../../../keeper/protocol';
import { waitUpTo } from '../../../platform/wait';

/** A program's terminal, which Muster shares with the user. `parse` says what a screen means for this program. */
export class Terminal<View> {
  private readonly runtime: Runtime;
  readonly parse: (screen: Screen) => View;

  constructor(runtime: Runtime, parse: (screen: Screen) => View) {
    this.runtime = runtime;
    this.parse = parse;
  }

  async read(): Promise<View> {
    return this.parse(await this.screen());
  }

  /** Reads the screen once the user's last key has had `settleMs` to be drawn. */
  async readSettled(settleMs: number): Promise<View> {
    const screen = await this.screen();
    if (screen.msSinceKeys >= settleMs) return this.parse(screen);
    await delay(settleMs - screen.msSinceKeys);
    return this.read();
  }

  /** Reads the screen until `test` returns something truthy or the time is up, and returns the last result. */
  waitFor<Result>(ms: number, test: (view: View) => Result | Promise<Result>): Promise<Result> {
    return waitUpTo(ms, async () => test(await this.read()));
  }

  /** Writes Muster's own input, ahead of the user's held keys. With an `operationId` it is written once by all hosts. */
  press(input: string, operationId?: string): Promise<void> {
    return this.runtime.link.call('write', { ...this.runtime.terminal, operationId, data: input });
  }

  /** Holds the user's keys until `work` is done, so that none lands between a reading and Muster's input. */
  async withKeysHeld<Result>(work: () => Promise<Result>): Promise<Result> {
    const { link, terminal } = this.runtime;
    link.notify('holdKeys', terminal);
    try {
      return await work();
    } finally {
      link.notify('releaseKeys', terminal);
    }
  }

  /** Reads the screen and acts on it, with the user's keys held throughout. */
  readAndAct<Result>(act: (view: View) => Promise<Result>): Promise<Result> {
    return this.withKeysHeld(async () => act(await this.read()));
  }

  private screen(): Promise<Screen> {
    return this.runtime.link.call('screen', this.runtime.terminal);
  }
}
