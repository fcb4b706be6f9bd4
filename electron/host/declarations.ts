import { remoteAccessOf } from '../../shared/contract/access';
import * as m0 from '../../shared/contract/accounts/commands';
import * as m1 from '../../shared/contract/accounts/extension-commands';
import * as m2 from '../../shared/contract/agents/commands';
import * as m3 from '../../shared/contract/agents/composer-commands';
import * as m4 from '../../shared/contract/agents/view-commands';
import * as m5 from '../../shared/contract/archives/commands';
import * as m6 from '../../shared/contract/checkpoints/commands';
import type { Command, CommandName, Commands } from '../../shared/contract/command';
import * as m7 from '../../shared/contract/console/commands';
import * as m8 from '../../shared/contract/history/commands';
import * as m9 from '../../shared/contract/host/commands';
import * as m10 from '../../shared/contract/jobs/commands';
import * as m11 from '../../shared/contract/landing/commands';
import * as m12 from '../../shared/contract/mesh/commands';
import * as m13 from '../../shared/contract/providers/commands';
import * as m14 from '../../shared/contract/races/commands';
import * as m15 from '../../shared/contract/radar/commands';
import * as m16 from '../../shared/contract/review/commands';
import * as m17 from '../../shared/contract/runs/commands';
import * as m18 from '../../shared/contract/schedules/commands';
import * as m19 from '../../shared/contract/settings/commands';
import * as m20 from '../../shared/contract/teams/commands';
import * as m21 from '../../shared/contract/workspaces/commands';
import * as m22 from '../../shared/contract/worktrees/commands';

const all = [m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20, m21, m22]
  .flatMap((module) => Object.values(module) as object[])
  .filter((value): value is Command => 'access' in value);

export const commandSchemas = Object.fromEntries(all.map(({ name, input }) => [name, input])) as {
  [Name in CommandName]: Commands[Name]['input'];
};

export const accessSummaries = Object.fromEntries(
  all.map(({ name, access }) => [
    name,
    { device: access.device && true, mirror: access.mirror, remote: remoteAccessOf(access) },
  ]),
);
