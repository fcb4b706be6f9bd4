// A sandbox mode replaces the user's permission profile. This keeps the paths and hosts which that profile denies.
import { lookUp } from '../kit/look-up';
import { isTable, mergeTables, type Table } from '../kit/tables';

interface Profile {
  extends?: string;
  filesystem?: Table;
  network?: Table;
}

interface Profiles {
  default_permissions?: string;
  permissions: Record<string, Profile>;
}

export interface NarrowedProfile {
  id: string;
  /** The settings that define and choose it. */
  settings: Table;
}

const PREFIX = 'muster-';
const SANDBOXES: Record<string, Profile> = {
  'read-only': { extends: ':read-only' },
  'workspace-write': { extends: ':workspace' },
  'danger-full-access': { filesystem: { ':root': 'write' }, network: { enabled: true } },
};

function denialsIn(filesystem: Table): Table | undefined {
  const denials = Object.entries(filesystem).flatMap(([path, entry]) => {
    // A profile denies `:root` to start a list of what it allows. Here the mode decides what is allowed.
    const isDenied = (entry === 'deny' || entry === 'none') && path !== ':root';
    const kept = isTable(entry) ? denialsIn(entry) : isDenied && entry;
    return kept ? [[path, kept]] : [];
  });
  return denials.length > 0 ? Object.fromEntries(denials) : undefined;
}

/** The profile that the settings choose, with those that it extends. */
function chosenProfile({ default_permissions: chosen, permissions }: Profiles): { filesystem: Table; network: Table } {
  const seen = new Set<string>();
  let filesystem: Table = {};
  let network: Table = {};
  for (let name = chosen; name !== undefined && !seen.has(name); name = lookUp(permissions, name)?.extends) {
    seen.add(name);
    filesystem = mergeTables(lookUp(permissions, name)?.filesystem ?? {}, filesystem);
    network = mergeTables(lookUp(permissions, name)?.network ?? {}, network);
  }
  return { filesystem, network };
}

export const deniedFiles = (profiles: Profiles): Table => denialsIn(chosenProfile(profiles).filesystem) ?? {};

/** A permission profile that is the sandbox mode minus `commandRules` and what the user denies. Undefined if that is nothing. */
export function narrowedProfile(
  sandbox: string,
  profiles: Profiles,
  commandRules?: Table,
): NarrowedProfile | undefined {
  const { filesystem, network } = chosenProfile(profiles);
  const denials = denialsIn(filesystem);
  const base = SANDBOXES[sandbox];
  // Only full access has a network.
  const hasHostRules = base?.network !== undefined && network.domains !== undefined;
  if (!denials && !hasHostRules && !commandRules) return undefined;
  const id = PREFIX + sandbox;
  const depth = filesystem.glob_scan_max_depth ? { glob_scan_max_depth: filesystem.glob_scan_max_depth } : {};
  const profile = {
    ...base,
    filesystem: { ...base?.filesystem, ...commandRules, ...denials, ...depth },
    ...(hasHostRules && { network: { ...network, ...base.network } }),
  };
  return { id, settings: { default_permissions: id, [`permissions.${id}`]: profile } };
}

/** The sandbox mode that one of these profiles stands for. */
export const sandboxOfProfile = (id: string | undefined): string | undefined =>
  id?.startsWith(PREFIX) ? id.slice(PREFIX.length) : undefined;
