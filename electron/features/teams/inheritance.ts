// What a child may have of what its parent has.

import { MODES_NARROWEST_FIRST, type Mode } from '../../../shared/contract/agents/constants';
import type { CommandParams } from '../../../shared/contract/command';
import { DEFAULT_FAMILY_LIMITS, DEFAULT_LIMITS, type Limit } from '../../../shared/contract/teams/constants';
import type { Limits } from '../../../shared/contract/teams/schemas';
import type { TeamMembership } from '../../agents/member';
import type { Supervisor } from '../../agents/supervisor';
import { isInside } from '../../platform/real-paths';
import type { Provider } from '../../providers/provider';
import { usableFolder } from '../../workspaces/folder';
import { forbidden } from './policies';
import type { Resolved } from './starts';

export const isWider = (mode: Mode, than: Mode): boolean =>
  MODES_NARROWEST_FIRST.indexOf(mode) > MODES_NARROWEST_FIRST.indexOf(than);

/** The widest mode for its children. An option that sets a permission may be narrower than the mode says. */
export function ceilingOf({ record: { settings }, provider }: Supervisor): Mode {
  const set = provider.info.options.flatMap(({ key, isPermission }) => (isPermission && settings.options[key]) || []);
  if (set.includes('plan')) return 'plan';
  return set.length > 0 && isWider(settings.mode, 'ask') ? 'ask' : settings.mode;
}

async function excessOf(
  parent: Supervisor,
  wanted: CommandParams<'agent.start'>,
  { start, membership }: Resolved,
): Promise<string | undefined> {
  const { cwd, settings, member } = parent.record;
  const ceiling = ceilingOf(parent);
  if (isWider(start.mode, ceiling)) return `the mode ${start.mode} is wider than its own, ${ceiling}`;
  if (wanted.args.length + Object.keys({ ...wanted.env, ...wanted.options }).length > 0)
    return 'extra arguments, variables and options can widen permissions';
  if (wanted.account !== undefined) return 'only the user chooses an account';
  if (wanted.instructions !== undefined) return "standing instructions come from the user's files";
  const channel =
    membership.channels?.find((name) => !member.channels.includes(name)) ??
    membership.publish?.find((name) => !member.publish.includes(name));
  if (channel) return `it has no such access to #${channel} itself`;
  const own = await Promise.all([cwd, ...settings.addDirs].map(usableFolder));
  const folders = await Promise.all([start.cwd, ...start.addDirs].map(usableFolder));
  const outside = folders.find((path) => !own.some((mine) => isInside(mine, path)));
  return outside && `${outside} is outside its own folders`;
}

export async function requireNoWider(
  parent: Supervisor,
  wanted: CommandParams<'agent.start'>,
  resolved: Resolved,
  provider: Provider,
): Promise<void> {
  const reason =
    provider.kind === 'shell' ? 'a shell runs commands with no approval' : await excessOf(parent, wanted, resolved);
  if (reason) throw forbidden(parent, reason);
}

function tighter(inherited: Limits, wanted: Limits | undefined, defaults: Limits): Limits {
  const given = Object.entries(wanted ?? {}) as [Limit, number][];
  const bounded = given.map(([limit, most]) => [limit, Math.min(most, inherited[limit] ?? defaults[limit] ?? most)]);
  return { ...inherited, ...Object.fromEntries(bounded) };
}

export function inheritance(
  { record: { member } }: Supervisor,
  wanted: Partial<TeamMembership>,
): Partial<TeamMembership> {
  const channels = wanted.channels ?? member.channels;
  const publish = wanted.publish ?? member.publish.filter((name) => wanted.channels?.includes(name) ?? true);
  return {
    ...wanted,
    channels,
    publish,
    team: member.team,
    limits: tighter(member.limits, wanted.limits, DEFAULT_LIMITS),
    familyLimits: tighter(member.familyLimits, wanted.familyLimits, DEFAULT_FAMILY_LIMITS),
  };
}
