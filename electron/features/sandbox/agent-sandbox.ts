import { dirname, join, relative, resolve } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import type { SandboxLaunch } from '../../agents/hooks';
import { gitDirOf, userFolderOf } from '../../git/worktree';
import { privateFolder } from '../../platform/paths';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { KeptFiles } from '../../store/kept-files';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { ProjectSettings } from './project-settings';
import type { SandboxRequest } from './sandboxes';

/** What the sandbox of one launch of an agent is for. */
export async function requestFor(
  copy: WorkingCopy,
  launch: SandboxLaunch,
  files: KeptFiles,
  settings: ProjectSettings,
): Promise<SandboxRequest> {
  const { record, provider }: AgentHandle = copy.agent;
  const { worktree, workspace } = copy;
  const { env, probe, account, folder, callbackUrl } = launch;
  const needs = provider.sandboxNeeds?.(env);
  if (!needs) throw new MusterError('unsupported', `${provider.info.label} has no sandbox mode.`);
  // The agent can replace a folder inside its checkout, and would get the checkout that the link leads to.
  if (!worktree && realPathOf(record.cwd) !== record.cwd)
    throw new MusterError(
      'invalid',
      `${record.cwd} has become a link to ${realPathOf(record.cwd)}; put the folder back.`,
    );
  const root = worktree?.path ?? (await copy.findCheckout())?.root ?? record.cwd;
  const usersRoot = realPathOf(worktree ? userFolderOf(worktree.source) : root);
  const added = await settings.addedIn(usersRoot, env);
  const request: SandboxRequest = {
    id: record.id,
    workspaceId: record.workspaceId,
    root,
    worktree: worktree && { commonDir: resolve(gitDirOf(root), '../..'), branch: worktree.branch },
    inner: worktree ? undefined : [workspace.path, record.cwd].filter((path) => isInside(root, path)),
    caches: 'agents',
    env,
    writable: record.settings.addDirs,
    readable: [worktree?.source ?? workspace.path, usersRoot, privateFolder(files.folderOf(record.id))],
    cli: {
      ...needs,
      program: [probe.path, dirname(realPathOf(probe.path))],
      project: { root: realPathOf(root), cwd: join(realPathOf(root), relative(root, record.cwd)), usersRoot, added },
      state: [...needs.state, folder],
      hosts: [...needs.hosts, callbackUrl, ...(account?.url ? [account.url] : [])],
    },
  };
  return record.settings.isReadOnly ? asReadOnly(request, folder) : request;
}

/** It reads all that it would have written, and owns only its runtime's folder. */
function asReadOnly(request: SandboxRequest, folder: string): SandboxRequest {
  const { root, worktree, readable, writable } = request;
  const shown = [...readable, ...writable, root, ...(worktree ? [worktree.commonDir] : [])];
  return { ...request, root: folder, worktree: undefined, inner: undefined, readable: shown, writable: [] };
}
