import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { type Allowances, allowancesSchema } from '../../../shared/contract/sandbox/schemas';
import { type Proposal, type Setup, type SetupFile, setupFileSchema } from '../../../shared/contract/worktrees/schemas';
import type { Checkouts } from '../../git/checkouts';
import { userFolderOf } from '../../git/worktree';
import { serialByKey } from '../../platform/serial';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import { usableFolder } from '../../workspaces/folder';
import { proposeSetup } from '../../workspaces/proposal/propose';
import { requireDataClosed } from '../../workspaces/sandbox-key';
import {
  digestOf,
  parseSetupLines,
  readSetupFile,
  setupFileText,
  setupPath,
  writeSetupFile,
} from '../../workspaces/setup-file';
import type { Workspaces } from '../../workspaces/workspaces';
import type { WorkspaceRelocator } from './relocator';

/** The digest of a file with no commands that would turn off those kept in Muster. */
const NO_COMMANDS = 'none';

interface Deps {
  home: string;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
  store: Store;
  workspaces: Workspaces;
  checkouts: Checkouts;
  relocator: WorkspaceRelocator;
}

/**
 * Each workspace's set-up commands, and whether the user has confirmed them. They come from the workspace's file, or
 * else from what the user has kept in Muster. They are never read from a worktree.
 */
export class SetupConfig {
  private readonly deps: Deps;
  /** By workspace. One with no commands is the user's choice of no set-up. */
  private readonly kept: Values<SetupFile>;
  private readonly withLock = serialByKey();

  constructor(deps: Deps) {
    this.deps = deps;
    this.kept = deps.store.table({ table: 'kept_setups', schema: setupFileSchema, subject: 'the set-up of workspace' });
  }

  async read(workspaceId: string): Promise<Setup> {
    const folder = await this.folderOf(workspaceId);
    const path = setupPath(folder);
    const file = await readSetupFile(folder);
    const kept = this.kept.get(workspaceId);
    if (!file) {
      // A record that cannot be read may have had a check, so it does not count as no set-up.
      const isConfirmed = kept !== undefined || !this.kept.has(workspaceId);
      return { path, source: kept && 'muster', file: kept, digest: digestOf(kept), isConfirmed };
    }
    await this.requireDataClosed(file, path);
    const replaced = digestOf(kept) ? kept : undefined;
    const digest = digestOf(file) || (replaced ? NO_COMMANDS : '');
    const isConfirmed = digest === '' || digest === this.deps.workspaces.stored(workspaceId).confirmed;
    return { path, source: 'file', file, digest, isConfirmed, replaced };
  }

  /** As `read`, with a proposal for a workspace that has no set-up yet. */
  async describe(workspaceId: string): Promise<Setup> {
    const setup = await this.read(workspaceId);
    const proposal = setup.source ? undefined : await this.propose(workspaceId);
    return { ...setup, proposal, suggestion: proposal && (await setupFileText(proposal.file)) };
  }

  /** An untrusted folder gets none, because git would run in it. */
  async propose(workspaceId: string): Promise<Proposal | undefined> {
    const { workspaces, checkouts } = this.deps;
    if (!workspaces.get(workspaceId).trusted) return undefined;
    return proposeSetup(await checkouts.git(await this.folderOf(workspaceId)));
  }

  /** Throws unless the commands are those that the user has confirmed. */
  async confirmed(workspaceId: string): Promise<SetupFile> {
    const { path, file, isConfirmed } = await this.read(workspaceId);
    if (isConfirmed) return file ?? { copy: [] };
    throw new MusterError(
      'unconfirmed',
      file
        ? `The commands in ${path} are new or have changed; confirm them in the app or with \`muster setup --confirm\`.`
        : 'The set-up kept in Muster cannot be read; save it again in the app or with `muster setup`.',
    );
  }

  /** What the set-up allows its sandboxes. One that is invalid or not confirmed allows nothing. */
  async allowances(workspaceId: string): Promise<Allowances> {
    const read = async (): Promise<Allowances | undefined> => {
      const file = await this.confirmed(workspaceId);
      // A link on a kept path may have changed since it was saved.
      await this.requireDataClosed(file, 'The set-up');
      return file.sandbox;
    };
    return (await read().catch(() => undefined)) ?? allowancesSchema.parse({});
  }

  async confirm(workspaceId: string, digest: string): Promise<Setup> {
    const setup = await this.read(workspaceId);
    if (setup.digest !== digest)
      throw new MusterError('unconfirmed', `${setup.path} has changed since it was shown; look at it again.`);
    if (setup.source === 'file') this.deps.workspaces.change(workspaceId, { confirmed: digest });
    return this.describe(workspaceId);
  }

  /** Trusting a folder confirms its current commands. An invalid file is reported later, when a command is needed. */
  async confirmCurrent(workspaceId: string): Promise<void> {
    const setup = await this.read(workspaceId).catch(() => undefined);
    if (setup?.file && !setup.isConfirmed) await this.confirm(workspaceId, setup.digest);
  }

  /** Saving is the user's confirmation. To save what holds already does nothing. */
  save({ workspaceId, lines, digest, toFile }: CommandParams<'setup.save'>): Promise<Setup> {
    return this.withLock(workspaceId, async () => {
      const wanted = await parseSetupLines(lines);
      await this.requireDataClosed(wanted, 'The set-up');
      const setup = await this.read(workspaceId);
      if (setup.source === (toFile ? 'file' : 'muster') && isDeepStrictEqual(setup.file, wanted)) return setup;
      if (setup.source === 'file')
        throw new MusterError('changed', `This workspace's set-up is in ${setup.path}; change it there.`);
      if (setup.digest !== digest)
        throw new MusterError('changed', 'The set-up has changed since it was shown; look at it again.');
      if (toFile) await this.moveToFile(workspaceId, wanted);
      else this.kept.set(workspaceId, wanted);
      return this.read(workspaceId);
    });
  }

  /** Writes the file from what is kept in Muster, or else from the proposal. */
  write(workspaceId: string): Promise<Setup> {
    return this.withLock(workspaceId, async () => {
      const { path, source, file, digest } = await this.read(workspaceId);
      if (source === 'file') throw new MusterError('nothing-to-do', `${path} already exists.`);
      const wanted = digest ? file : (await this.propose(workspaceId))?.file;
      if (!wanted) throw new MusterError('nothing-to-do', 'There is nothing in this folder to propose commands from.');
      await this.moveToFile(workspaceId, wanted);
      return this.read(workspaceId);
    });
  }

  private async requireDataClosed({ sandbox }: SetupFile, where: string): Promise<void> {
    if (sandbox) requireDataClosed(sandbox, this.deps.home, await this.deps.env(), where);
  }

  private async moveToFile(workspaceId: string, file: SetupFile): Promise<void> {
    const { store, workspaces } = this.deps;
    await writeSetupFile(await this.folderOf(workspaceId), file);
    store.db.transaction(() => {
      workspaces.change(workspaceId, { confirmed: digestOf(file) });
      this.kept.delete(workspaceId);
    });
  }

  /** Throws if the folder is gone, so that it is not mistaken for a workspace with no check. */
  private async folderOf(workspaceId: string): Promise<string> {
    const { relocator, workspaces } = this.deps;
    await relocator.followIfMoved(workspaceId);
    const folder = await usableFolder(workspaces.get(workspaceId).path);
    return existsSync(setupPath(folder)) ? folder : userFolderOf(folder);
  }
}
