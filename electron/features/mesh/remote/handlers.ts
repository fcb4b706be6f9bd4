import type { CommandName, CommandParams, CommandResults } from '../../../../shared/contract/command';
import type { TeamActor } from '../../teams/actor';
import type { RemoteAgent } from '../presence/peers';

/** The remote agent that a command names, and the command's caller. */
export interface Target extends RemoteAgent {
  actor: TeamActor;
}

/** For the commands that this host answers itself for a remote agent, or changes before it forwards them. */
export type RemoteHandlers = {
  [Name in CommandName]?: (
    input: CommandParams<Name>,
    target: Target,
  ) => CommandResults[Name] | Promise<CommandResults[Name]>;
};
