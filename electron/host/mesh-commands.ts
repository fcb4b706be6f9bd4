import { at, GUESTS } from '../../shared/contract/address';
import { MusterError } from '../../shared/contract/errors';
import type { MeshStatus } from '../../shared/contract/mesh/schemas';
import { Subjects } from '../features/mesh/subjects';
import { packWork } from '../features/mesh/transfer';
import type { Core, Handlers } from './commands';

/** The part of the command table that is about other hosts and browsers. */
export function meshHandlers({ mesh, endpoint, store, roster, work, teams }: Core): Partial<Handlers> {
  const { spaces, gate } = mesh;
  const after = async (acting?: unknown): Promise<MeshStatus> => {
    await acting;
    await mesh.member?.settled;
    return {
      mesh: mesh.member?.view(),
      server: spaces.info(),
      access: gate.all,
      ssh: mesh.destinations,
      unsent: store.meshMail.countUnsent(),
      console: endpoint.console.address,
    };
  };
  const served = async (preparing: Promise<void>): Promise<MeshStatus> => {
    await preparing;
    mesh.member?.tryNow();
    return after();
  };

  return {
    'mesh.status': () => after(),
    'mesh.init': (params) => after(mesh.init(params)),
    'mesh.serverCommand': () => spaces.require() && spaces.server.command(),
    'mesh.prepare': (_, { signal }) => served(spaces.prepare(signal)),
    'mesh.serve': () => spaces.require() && served(spaces.server.start((ended) => spaces.prepare(ended))),
    'mesh.stopServer': () => after(spaces.server.stop()),
    'mesh.invite': (params) => spaces.invite(params),
    'mesh.revoke': (params) => after(mesh.revoke(params)),
    'mesh.permissions': ({ name, space, guest }) =>
      new Subjects(space).permissions(guest ? at(name, GUESTS) : name, guest),
    'mesh.join': (params) => after(mesh.join(params)),
    'mesh.leave': ({ confirmed }) => after(mesh.leave(confirmed)),
    'mesh.forget': ({ peer }) => {
      const { peers } = mesh.require();
      if (peers.get(peer).isOnline)
        throw new MusterError('in-use', `${peer} is online; revoke it where it was invited.`);
      return after(peers.forget(peer));
    },
    'mesh.allow': (params) => {
      gate.allow(params);
      mesh.member?.announcer.accessChanged();
      endpoint.checkViewers();
      teams.board.dispatch();
      return after();
    },
    'mesh.ssh': ({ peer, destination }) =>
      after(destination ? store.saveValue('mesh_ssh', peer, destination) : store.removeValue('mesh_ssh', peer)),
    'mesh.presence': (_, { peer }) => {
      const { announcer } = mesh.require();
      announcer.flush();
      return announcer.whole(peer);
    },

    'terminal.ticket': ({ agent }, { peer }) => {
      const shown = roster.find(agent);
      shown.requireTerminal();
      const refusal = (): string | undefined => (peer ? mesh.terminalRefusal(peer, shown) : undefined);
      return endpoint.ticketFor(shown.record.id, refusal);
    },
    'branch.pack': ({ agent, known }) => packWork(work, roster.find(agent), known),
    'branch.bring': ({ agent }) => {
      throw new MusterError('nothing-to-do', `${roster.find(agent).record.name} is on this host already.`);
    },

    'console.link': (params) => endpoint.console.link(params),
    'console.off': () => endpoint.console.turnOff(),
  };
}
