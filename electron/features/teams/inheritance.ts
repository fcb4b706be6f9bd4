// A child gets no more access than its parent has.
import { isWider, type Mode } from '../../../shared/contract/agents/constants';
import type { Start } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { DEFAULT_FAMILY_LIMITS, DEFAULT_LIMITS, type Limit } from '../../../shared/contract/teams/constants';
import type { Limits } from '../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../agents/handle';
import { isInside } from '../../platform/real-paths';
import { usableFolder } from '../../workspaces/folder';
import type { Membership } from './member';

/** An option that sets a permission may make the parent narrower than its mode says. */
export function widestChildMode({ record: { settings }, provider }: AgentHandle): Mode {
  const set = provider.info.options.flatMap(({ key, isPermission }) => (isPermission && settings.options[key]) || []);
  if (set.includes('plan')) return 'plan';
  return set.length > 0 && isWider(settings.mode, 'ask') ? 'ask' : settings.mode;
}

/** Every other mode can read what a sandbox hides. Full access is left as it was asked for, to be refused. */
export function childModeOf(parent: AgentHandle, asked: Mode | undefined): Mode {
  const widest = widestChildMode(parent);
  if (widest === 'sandbox') return asked === 'full' ? asked : 'sandbox';
  return asked ?? (widest === 'plan' ? 'plan' : 'ask');
}

/** `wanted` is what the parent itself asked for. An agent file of the user's may set more. */
export function settingsRefusal(
  parent: AgentHandle,
  wanted: CommandParams<'agent.start'>,
  mode: Mode,
): string | undefined {
  const widest = widestChildMode(parent);
  if (isWider(mode, widest)) return `the mode ${mode} is wider than its own, ${widest}`;
  if (wanted.args.length + Object.keys({ ...wanted.env, ...wanted.options }).length > 0)
    return 'extra arguments, variables and options can widen permissions';
  if (wanted.account !== undefined) return 'only the user chooses an account';
  return wanted.instructions === undefined ? undefined : "standing instructions come from the user's files";
}

export function channelRefusal(parent: Membership, child: Partial<Membership>): string | undefined {
  const channel =
    child.channels?.find((name) => !parent.channels.includes(name)) ??
    child.publish?.find((name) => !parent.publish.includes(name));
  return channel && `it cannot give a child more access to #${channel} than it has itself`;
}

/** A sandboxed parent could swap any folder inside its own for a link, so its child gets exactly its folder. */
async function sandboxedFolderRefusal(cwd: string, child: Start): Promise<string | undefined> {
  if (child.addDirs.length > 0) return 'the child of a sandboxed agent gets no extra folders';
  if (child.worktree?.branch || child.worktree?.pullRequest)
    return 'the child of a sandboxed agent cannot work on an existing branch';
  const folder = await usableFolder(child.cwd);
  return folder === cwd ? undefined : `${folder} is not its own folder`;
}

export async function folderRefusal(
  { record: { cwd, settings } }: AgentHandle,
  child: Start,
): Promise<string | undefined> {
  if (settings.mode === 'sandbox') return sandboxedFolderRefusal(cwd, child);
  const own = await Promise.all([cwd, ...settings.addDirs].map(usableFolder));
  const folders = await Promise.all([child.cwd, ...child.addDirs].map(usableFolder));
  const outside = folders.find((path) => !own.some((folder) => isInside(folder, path)));
  return outside && `${outside} is outside its own folders`;
}

/** A wanted limit can only lower the inherited one, or the default. */
function lowered(inherited: Limits, wanted: Limits | undefined, defaults: Limits): Limits {
  const given = Object.entries(wanted ?? {}) as [Limit, number][];
  const bounded = given.map(([limit, max]) => [limit, Math.min(max, inherited[limit] ?? defaults[limit] ?? max)]);
  return { ...inherited, ...Object.fromEntries(bounded) };
}

export function childMembership(parent: Membership, wanted: Partial<Membership>): Partial<Membership> {
  return {
    ...wanted,
    channels: wanted.channels ?? parent.channels,
    publish: wanted.publish ?? parent.publish.filter((name) => wanted.channels?.includes(name) ?? true),
    team: parent.team,
    limits: lowered(parent.limits, wanted.limits, DEFAULT_LIMITS),
    familyLimits: lowered(parent.familyLimits, wanted.familyLimits, DEFAULT_FAMILY_LIMITS),
  };
}
