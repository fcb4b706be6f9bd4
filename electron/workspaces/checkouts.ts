import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { errorData } from '../../shared/errors';
import { privateFolder } from '../platform/paths';
import type { Environment } from '../platform/spawn';
import { Checkout, findRepository } from './git/checkout';
import { Git } from './git/run';

/** Finds the checkout that a folder is in. All who work in one get the same, and so take turns. */
export class Checkouts {
  private readonly byFolder = new Map<string, Checkout>();
  private readonly finding = new Map<string, Promise<Checkout | undefined>>();
  private readonly indexFolder: string;
  private readonly env: () => Promise<Environment>;

  constructor(home: string, env: () => Promise<Environment>) {
    this.indexFolder = join(home, 'indexes');
    this.env = env;
    rmSync(this.indexFolder, { recursive: true, force: true });
  }

  async git(cwd: string): Promise<Git> {
    return new Git(cwd, await this.env());
  }

  /** Nothing for a plain folder. It runs git, so the folder must be trusted. */
  async find(folder: string): Promise<Checkout | undefined> {
    const known = this.byFolder.get(folder);
    if (known && existsSync(known.gitDir) && existsSync(join(known.root, '.git'))) return known;
    const finding = this.finding.get(folder) ?? this.ask(folder).finally(() => this.finding.delete(folder));
    this.finding.set(folder, finding);
    return finding;
  }

  private async ask(folder: string): Promise<Checkout | undefined> {
    const git = await this.git(folder);
    const repository = await findRepository(git).catch((error: unknown) => {
      const { code, message } = errorData(error);
      if (code !== 'not-installed' && !/not a git repository|must be run in a work tree/.test(message)) throw error;
    });
    // A folder that its repository ignores has nothing in it that git would save.
    if (!repository || (folder !== repository.root && (await git.holds(['check-ignore', '-q', '.'])))) return undefined;
    const shared = this.byFolder.get(repository.root);
    const checkout =
      shared?.gitDir === repository.gitDir ? shared : new Checkout(git, repository, privateFolder(this.indexFolder));
    for (const key of [folder, repository.root]) this.byFolder.set(key, checkout);
    return checkout;
  }

  forget(root: string): void {
    for (const [folder, checkout] of this.byFolder) if (checkout.root === root) this.byFolder.delete(folder);
  }
}
