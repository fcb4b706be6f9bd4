import { at, GUESTS } from '../../../shared/contract/address';
import { agentsSnapshot, list as listAgents } from '../../../shared/contract/agents/commands';
import { readPage } from '../../../shared/contract/agents/view-commands';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/mesh/commands';
import type { MeshStatus } from '../../../shared/contract/mesh/schemas';
import type { Roster } from '../../agents/roster';
import { isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { Doctor } from '../../core/doctor';
import type { Snapshot } from '../../core/snapshot';
import { resolveActor } from '../teams/actor';
import { maySee } from '../teams/agent-policy';
import { meshRouter } from './forward';
import type { Mesh } from './mesh';
import { Subjects } from './subjects';
import { packWork } from './transfer';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  roster: Roster;
  mesh: Mesh;
  /** The web console's address, while it is on. */
  consoleAddress(): string | undefined;
  /** What a peer may do has changed. */
  onAccessChanged(): void;
}

export function registerMeshCommands(deps: Deps): void {
  const { commands, snapshot, doctor, roster, mesh, consoleAddress, onAccessChanged } = deps;
  const { spaces, gate } = mesh;
  const { store, teams, work } = mesh.around;

  const statusAfter = async (change?: unknown): Promise<MeshStatus> => {
    await change;
    await mesh.member?.settled;
    return {
      mesh: mesh.member?.view(),
      server: spaces.info(),
      access: gate.all,
      ssh: mesh.destinations,
      unsent: store.meshMail.countUnsent(),
      console: consoleAddress(),
    };
  };
  const connectAfter = async (serverReady: Promise<void>): Promise<MeshStatus> => {
    await serverReady;
    mesh.member?.tryNow();
    return statusAfter();
  };

  commands.setRouter(meshRouter(mesh, roster));
  snapshot.add(agentsSnapshot, () => ({ agents: [...roster.list(), ...mesh.agents()] }));
  snapshot.add(contract.meshSnapshot, () => ({ mesh: mesh.member?.view() }));
  doctor.add(() => [mesh.problem ?? mesh.member?.view().problem]);

  commands.handle(listAgents, async ({ host }, actor) => {
    const { self } = resolveActor(roster, actor);
    await mesh.member?.settled;
    const own = roster.all().flatMap((agent) => (!self || maySee(self, agent, teams.policies) ? agent.describe() : []));
    return host || (self && teams.policies.isClosed(self)) ? own : [...own, ...mesh.agents()];
  });

  // A peer that reads a transcript is sent its changes from then on.
  commands.intercept((call, next) => {
    const { peer } = call.actor;
    if (peer && isCallOf(call, readPage))
      mesh.member?.following.addFollower(peer, roster.find(call.input.agent).record.id);
    return next();
  });

  commands.handle(contract.getStatus, () => statusAfter());
  commands.handle(contract.init, (input) => statusAfter(mesh.init(input)));
  commands.handle(contract.getServerCommand, () => spaces.require() && spaces.server.command());
  commands.handle(contract.prepare, (_, { signal }) => connectAfter(spaces.prepare(signal)));
  commands.handle(
    contract.serve,
    () => spaces.require() && connectAfter(spaces.server.start((ended) => spaces.prepare(ended))),
  );
  commands.handle(contract.stopServer, () => statusAfter(spaces.server.stop()));
  commands.handle(contract.invite, (input) => spaces.invite(input));
  commands.handle(contract.revoke, (input) => statusAfter(mesh.revoke(input)));
  commands.handle(contract.getPermissions, ({ name, space, guest }) =>
    new Subjects(space).permissions(guest ? at(name, GUESTS) : name, guest),
  );
  commands.handle(contract.join, (input) => statusAfter(mesh.join(input)));
  commands.handle(contract.leave, ({ confirmed }) => statusAfter(mesh.leave(confirmed)));
  commands.handle(contract.forget, ({ peer }) => {
    const { peers } = mesh.require();
    if (peers.get(peer).isOnline) throw new MusterError('in-use', `${peer} is online; revoke it where it was invited.`);
    return statusAfter(peers.forget(peer));
  });
  commands.handle(contract.allow, (input) => {
    gate.allow(input);
    mesh.member?.announcer.accessChanged();
    onAccessChanged();
    teams.board.dispatch();
    return statusAfter();
  });
  commands.handle(contract.setSshDestination, ({ peer, destination }) =>
    statusAfter(destination ? store.saveValue('mesh_ssh', peer, destination) : store.removeValue('mesh_ssh', peer)),
  );
  commands.handle(contract.getPresence, (_, { peer }) => {
    const { announcer } = mesh.require();
    announcer.flush();
    return announcer.whole(peer);
  });

  commands.handle(contract.packBranch, ({ agent, known }) => packWork(work, roster.find(agent), known));
  commands.handle(contract.bringBranch, ({ agent }) => {
    throw new MusterError('nothing-to-do', `${roster.find(agent).record.name} is on this host already.`);
  });
}
