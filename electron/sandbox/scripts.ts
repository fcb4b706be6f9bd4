// The scripts through which a CLI runs programs within the limits of its agent's commands.
import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { loginShell } from '../platform/login-environment';
import { privateFolder } from '../platform/paths';
import { realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import { readIfThere } from './cli-needs';
import { type CommandLimits, commandShell, HELPER_VARIABLE } from './command-shell';

/** Each method writes its script, and returns the path. */
export class SandboxScripts {
  private readonly folder: string;
  private readonly bwrap: string | undefined;
  private readonly limits: CommandLimits;
  private readonly env: Environment;

  constructor(folder: string, bwrap: string | undefined, limits: CommandLimits, env: Environment) {
    this.folder = folder;
    this.bwrap = bwrap;
    this.limits = limits;
    this.env = env;
  }

  /** The user's shell, if the CLIs can work with it. */
  get usersShell(): string {
    const own = loginShell(this.env);
    return /\/(bash|zsh)$/.test(own) ? own : '/bin/bash';
  }

  /** A shell that runs within the limits. `name` is `bash`, or by default the user's own. */
  shell(name?: 'bash'): string {
    const shell = name ? '/bin/bash' : this.usersShell;
    return this.write(basename(shell), commandShell(shell, this.bwrap, this.limits));
  }

  /** The user's shell within those limits, except that it can write one of the CLI's folders. */
  shellThatWrites(folder: string): string {
    const to = realPathOf(folder);
    const limits = { ...this.limits, uncovered: [...this.limits.uncovered, { from: to, to }] };
    return this.write(`${basename(folder)}/shell`, commandShell(this.usersShell, this.bwrap, limits));
  }

  /** Runs a program for the CLI within those limits. It takes the names of the keys to keep, as one word, and then the command. */
  helper(): string {
    const script = commandShell('/bin/bash', this.bwrap, this.limits, { isHelper: true });
    return this.write('helper', script);
  }

  /** A program that runs its one argument, a command line, in that shell. A line without `commandSign` is a helper of the CLI. */
  commandPrefix(commandSign: string): string {
    const markHelper = `case $1 in *${quote([commandSign])}*) ;; *) export ${HELPER_VARIABLE}=1 ;; esac`;
    return this.write('run', `#!/bin/sh\n${markHelper}\nexec ${quote([this.shell()])} -c "$1"\n`);
  }

  write(name: string, text: string): string {
    const path = join(this.folder, name);
    privateFolder(dirname(path));
    // A driver may have added to the limits since it was written.
    if (readIfThere(path) !== text) writeFileSync(path, text, { mode: 0o700 });
    return path;
  }
}
