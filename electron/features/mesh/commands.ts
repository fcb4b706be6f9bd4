import { at, GUESTS } from '../../../shared/contract/address';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/mesh/commands';
import type { MeshStatus } from '../../../shared/contract/mesh/schemas';
import type { Dispatcher } from '../../core/dispatcher';
import type { PeerAccess } from './access';
import type { Membership } from './membership';
import type { NatsServer } from './server/nats-server';
import type { Spaces } from './server/spaces';
import type { MailStore } from './streams/mail-store';
import { Subjects } from './subjects';

interface Deps {
  commands: Dispatcher;
  membership: Membership;
  server: NatsServer;
  spaces: Spaces;
  access: PeerAccess;
  mail: MailStore;
  consoleAddress(): string | undefined;
}

export function registerMeshCommands(deps: Deps): void {
  const { commands, membership, server, spaces, access, mail, consoleAddress } = deps;
  const { sshDestinations } = access;

  const statusAfter = async (change?: unknown): Promise<MeshStatus> => {
    await change;
    await membership.node?.whenReady();
    return {
      mesh: membership.node?.peers.view(),
      server: spaces.info(),
      access: access.all,
      ssh: Object.fromEntries(sshDestinations.entries()),
      unsent: mail.countUnsent(),
      console: consoleAddress(),
    };
  };
  const connectAfter = async (serverReady: Promise<void>): Promise<MeshStatus> => {
    await serverReady;
    membership.node?.connect();
    return statusAfter();
  };
  /** A guest may be named without `@guest`. */
  const fullNameOf = (name: string): string => {
    const peers = membership.node?.peers;
    return !peers?.has(name) && peers?.has(at(name, GUESTS)) ? at(name, GUESTS) : name;
  };

  commands.handle(contract.getStatus, () => statusAfter());
  commands.handle(contract.init, (input) => statusAfter(membership.init(input)));
  commands.handle(contract.join, (input) => statusAfter(membership.join(input)));
  commands.handle(contract.leave, ({ confirmed }) => statusAfter(membership.leave(confirmed)));

  commands.handle(contract.getServerCommand, () => {
    spaces.requireSettings();
    return server.command();
  });
  commands.handle(contract.serve, () => {
    spaces.requireSettings();
    return connectAfter(server.start((exited) => spaces.prepare(exited)));
  });
  commands.handle(contract.prepare, (_, { signal }) => connectAfter(spaces.prepare(signal)));
  commands.handle(contract.stopServer, () => statusAfter(server.stop()));
  commands.handle(contract.invite, (input) => spaces.invite(input));
  commands.handle(contract.revoke, (input) => statusAfter(membership.revoke(input)));
  commands.handle(contract.getPermissions, ({ name, space, guest }) =>
    new Subjects(space).permissions(guest ? at(name, GUESTS) : name, guest),
  );

  commands.handle(contract.forget, ({ peer }) => {
    const { peers } = membership.requireNode();
    if (peers.get(peer).isOnline) throw new MusterError('in-use', `${peer} is online; revoke it where it was invited.`);
    return statusAfter(peers.forget(peer));
  });
  commands.handle(contract.allow, (input) => statusAfter(access.set(fullNameOf(input.peer), input.access)));
  commands.handle(contract.setSshDestination, ({ peer, destination }) =>
    statusAfter(destination ? sshDestinations.set(peer, destination) : sshDestinations.delete(peer)),
  );
  commands.handle(contract.getPresence, (_, { peer }) => {
    const { announcer } = membership.requireNode();
    announcer.flush();
    return announcer.fullPresence(peer);
  });
}
