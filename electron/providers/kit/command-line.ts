import { MusterError } from '../../../shared/contract/errors';
import { isFlag } from './cli';

/** Space-separated flags that take no value, and that take several. Any other flag takes one value, if one follows. */
interface Grammar {
  switches: string;
  lists?: string;
}

/** A pasted command line, from which the flags that Muster has fields for are taken one by one. */
export class PastedArguments {
  /** The arguments that belong to no flag. */
  readonly words: string[] = [];
  private flags: [flag: string, ...values: string[]][] = [];

  constructor(args: string[], { switches, lists = '' }: Grammar) {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    let valuesLeft = 0;
    for (const argument of args.slice(0, end)) {
      if (!argument.startsWith('-')) {
        (valuesLeft-- > 0 ? this.flags.at(-1) : this.words)?.push(argument);
        continue;
      }
      this.flags.push([argument]);
      const isWhole = /=|^-[^-]./.test(argument) || switches.split(' ').includes(argument);
      valuesLeft = isWhole ? 0 : lists.split(' ').includes(argument) ? Number.POSITIVE_INFINITY : 1;
    }
    this.words.push(...args.slice(end + 1));
  }

  /** The flags that have not been taken. */
  get rest(): string[] {
    return this.flags.flat();
  }

  values(...names: string[]): string[] {
    const nameOf = ([flag]: string[]): string | undefined => names.find((name) => isFlag(flag ?? '', name));
    const taken = this.flags.filter(nameOf);
    this.flags = this.flags.filter((flag) => !nameOf(flag));
    return taken.flatMap((flag) =>
      flag.length > 1 ? flag.slice(1) : flag[0].slice(nameOf(flag)?.length).replace(/^=/, ''),
    );
  }

  value(...names: string[]): string | undefined {
    return this.values(...names).at(-1);
  }

  has(...names: string[]): boolean {
    return this.values(...names).length > 0;
  }
}

export function requireSessionId(id: string | undefined): string {
  if (id && !id.startsWith('-')) return id;
  throw new MusterError('invalid', 'Muster never guesses a session: give its id, or choose it in History.');
}
