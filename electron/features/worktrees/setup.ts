import { existsSync } from 'node:fs';
import { MusterError } from '../../../shared/contract/errors';
import type { Setup, SetupFile } from '../../../shared/contract/worktrees/schemas';
import { userFolderOf } from '../../git/worktree';
import { usableFolder } from '../../workspaces/folder';
import { digestOf, readSetupFile, setupPath, suggestSetup, writeSetupFile } from '../../workspaces/setup-file';
import type { Workspaces } from '../../workspaces/workspaces';
import type { WorkspaceRelocator } from './relocator';

/** Each workspace's set-up commands, and whether the user has confirmed them. They are never read from a worktree. */
export class SetupConfig {
  private readonly workspaces: Workspaces;
  private readonly relocator: WorkspaceRelocator;

  constructor({ workspaces, relocator }: { workspaces: Workspaces; relocator: WorkspaceRelocator }) {
    this.workspaces = workspaces;
    this.relocator = relocator;
  }

  async read(workspaceId: string): Promise<Setup> {
    const path = await this.folderOf(workspaceId);
    const file = await readSetupFile(path);
    const digest = digestOf(file);
    const isConfirmed = digest === '' || digest === this.workspaces.stored(workspaceId).confirmed;
    return {
      path: setupPath(path),
      file,
      digest,
      isConfirmed,
      suggestion: file ? undefined : await suggestSetup(path),
    };
  }

  /** Throws unless the commands are those that the user has confirmed. */
  async confirmed(workspaceId: string): Promise<SetupFile> {
    const { path, file, isConfirmed } = await this.read(workspaceId);
    if (isConfirmed) return file ?? { copy: [] };
    throw new MusterError(
      'unconfirmed',
      `The commands in ${path} are new or have changed; confirm them in the app or with \`muster setup --confirm\`.`,
    );
  }

  async confirm(workspaceId: string, digest: string): Promise<Setup> {
    const setup = await this.read(workspaceId);
    if (setup.digest !== digest)
      throw new MusterError('unconfirmed', `${setup.path} has changed since it was shown; look at it again.`);
    this.workspaces.change(workspaceId, { confirmed: digest });
    return { ...setup, isConfirmed: true };
  }

  /** Trusting a folder confirms its current commands. An invalid file is reported later, when a command is needed. */
  async confirmCurrent(workspaceId: string): Promise<void> {
    const setup = await this.read(workspaceId).catch(() => undefined);
    if (setup && !setup.isConfirmed) await this.confirm(workspaceId, setup.digest);
  }

  async writeSuggestion(workspaceId: string): Promise<Setup> {
    const { path, file, suggestion } = await this.read(workspaceId);
    if (!suggestion)
      throw new MusterError(
        'nothing-to-do',
        file ? `${path} already exists.` : 'There is no lockfile to suggest commands from.',
      );
    await writeSetupFile(await this.folderOf(workspaceId), suggestion);
    await this.confirmCurrent(workspaceId);
    return this.read(workspaceId);
  }

  /** Throws if the folder is gone, so that it is not mistaken for a workspace with no check. */
  private async folderOf(workspaceId: string): Promise<string> {
    await this.relocator.followIfMoved(workspaceId);
    const folder = await usableFolder(this.workspaces.get(workspaceId).path);
    return existsSync(setupPath(folder)) ? folder : userFolderOf(folder);
  }
}
