import type { PeerPermission } from './mesh/permissions';

/** Which agents an agent may name in a command. A call that names no agent passes every rule. */
export type AgentRule =
  | 'any'
  /** Any agent but the user's own shells. */
  | 'not-shell'
  /** Its own family, and other agents unless either side has a closed policy. */
  | 'in-sight'
  /** Both `not-shell` and `in-sight`. */
  | 'readable'
  /** An agent that it started. */
  | 'own-child'
  /** An agent that it started, and whose mode is no wider than its own. */
  | 'own-child-no-wider';

/** What another host needs in order to call a command. */
export interface PeerRule<Input> {
  /** `any` lets every member of the mesh call it. */
  permission: PeerPermission | 'any';
  /** Returns a sentence for input that no peer may send, whatever its permissions. */
  refusal?(input: Input): string | undefined;
  /** True for input that can affect agents in other workspaces than the named agent's. */
  needsAllWorkspaces?(input: Input): boolean;
}

/** Who may call a command. With nothing set: only the user, on this host, on a real agent, after recovery. */
export interface CommandAccess<Input = object> {
  /** An agent of this host may call it. A refusal completes "The agent X may not do this: …". */
  agent?: AgentRule | ((input: Input) => AgentRule | { refusal: string });
  /** A paired browser may call it. */
  device?: true | ((input: Input) => boolean);
  /** Another host may call it. This host then also forwards it, when the user names an agent on another host. */
  peer?: PeerRule<Input>['permission'] | PeerRule<Input>;
  /** The agent that it names may be a mirror. */
  mirror?: true;
  /**
   * It works for another host's agent although it is not forwarded, because the mesh handles it on this host. Give the
   * permission that this needs on the other host, or `true` for none.
   */
  remote?: true | PeerPermission;
  /** An agent, and not only the user, may name another host or an agent there. */
  remoteForAgents?: true | ((input: Input) => boolean);
  /** It runs at once, without waiting for the host to recover its agents. */
  immediate?: true;
}

export const agentRuleFor = ({ agent }: CommandAccess, input: object): AgentRule | { refusal: string } | undefined =>
  typeof agent === 'function' ? agent(input) : agent;

export const allows = (rule: CommandAccess['device' | 'remoteForAgents'], input: object): boolean =>
  typeof rule === 'function' ? rule(input) : rule === true;

export const peerRuleOf = ({ peer }: CommandAccess): PeerRule<object> | undefined =>
  typeof peer === 'string' ? { permission: peer } : peer;

/** The permission that the command needs on another agent's host, `true` for none, or undefined if it fails there. */
export function remoteAccessOf(access: CommandAccess): CommandAccess['remote'] {
  const permission = peerRuleOf(access)?.permission;
  return access.remote ?? (permission === 'any' ? undefined : permission);
}
