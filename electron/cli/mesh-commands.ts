import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Command, Option } from 'commander';
import type { Mode } from '../../shared/contract/agents/constants';
import { MusterError } from '../../shared/contract/errors';
import type { Guest } from '../../shared/contract/mesh/inputs';
import { PEER_PERMISSIONS, type PeerPermission } from '../../shared/contract/mesh/permissions';
import type { MeshStatus } from '../../shared/contract/mesh/schemas';
import { listed } from '../../shared/util/text';
import { modeOption } from './agent-commands';
import { absolute, count, names, paths } from './arguments';
import { call } from './connection';
import { meshText, serverText } from './mesh-format';
import { print } from './output';

interface InitFlags {
  name?: string;
  open?: boolean;
  listen?: string;
  url?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsCa?: string;
}

interface AllowFlags {
  workspace?: string[];
  everywhere?: boolean;
  mode?: Mode;
}

interface GuestFlags {
  agent?: boolean;
  role?: string;
  publish?: string[];
  space?: string;
}

const show = async (status: Promise<MeshStatus>): Promise<void> => print(await status, meshText);
const optionalPath = (path: string | undefined): string | undefined => path && absolute(path);
const guestOf = ({ agent, role, publish = [] }: GuestFlags): Guest | undefined =>
  agent ? { role, publish } : undefined;

/** Null means the default access of `*`. */
function parsePermissions(value: string): PeerPermission[] | null {
  const words = names(value.toLowerCase());
  const [only] = words.length === 1 ? words : [];
  if (only === 'default') return null;
  if (only === 'all' || only === 'none') return only === 'all' ? [...PEER_PERMISSIONS] : [];
  if (words.length > 0 && words.every((word) => PEER_PERMISSIONS.includes(word as PeerPermission)))
    return words as PeerPermission[];
  throw new MusterError(
    'usage',
    `What a peer may do is all, none, default, or some of ${PEER_PERMISSIONS.join(', ')}.`,
  );
}

function withGuestFlags(command: Command): Command {
  const forAgent = (flags: string, description: string): Option =>
    new Option(flags, description).implies({ agent: true });
  return command
    .option('--agent', 'for an agent or a script outside Muster, and not a host')
    .addOption(forAgent('--role <role>', 'the role whose tasks that agent may take'))
    .addOption(
      forAgent('--publish <channels>', 'the channels that it may post to, separated by commas').argParser(names),
    );
}

async function init(space: string | undefined, { open, tlsCert, tlsKey, tlsCa, ...flags }: InitFlags): Promise<void> {
  if (!tlsCert !== !tlsKey || (tlsCa && !tlsCert))
    throw new MusterError('usage', '--tls-cert and --tls-key go together.');
  const tls =
    tlsCert && tlsKey ? { cert: absolute(tlsCert), key: absolute(tlsKey), ca: optionalPath(tlsCa) } : undefined;
  print(await call('mesh.init', { ...flags, space, isOpen: open, tls }), ({ server, mesh }) => {
    return `${server && serverText(server)}\nThis host is ${mesh?.name} in the space ${mesh?.space}. The server's configuration is ${server?.config}.\n\`muster mesh invite NAME\` makes credentials for another host.`;
  });
}

/** The server is this command's child, so it does not depend on a host. */
async function serveHere(): Promise<void> {
  const { file, args } = await call('mesh.serverCommand', {});
  const server = spawn(file, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  let isEnding = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => {
      isEnding = true;
      server.kill('SIGINT');
    });
  const ended = once(server, 'exit');
  const status = await Promise.race([ended.then(() => undefined), call('mesh.prepare', {})]).catch((error: unknown) => {
    server.kill('SIGINT');
    throw error;
  });
  if (status) print({ ready: true, ...status.server }, ({ url, pid }) => `ready: pid ${pid}, at ${url}`);
  const [code, signal] = await ended;
  if (code !== 0 && !isEnding)
    throw new MusterError('launch-failed', `nats-server ended with ${signal ?? `code ${code}`}.`);
}

function addSpaceCommands(mesh: Command): void {
  mesh
    .command('init [space]')
    .description("make a space's keys and a server configuration, and join it")
    .option('--name <name>', "this host's name in it (default: the machine's)")
    .option('--open', 'with no keys, for loopback only')
    .option('--listen <address:port>', 'where the server listens (default: 127.0.0.1:14222)')
    .option('--url <address>', 'where other machines find it, if that differs')
    .option('--tls-cert <file>', "the server's certificate, which it needs beyond loopback")
    .option('--tls-key <file>', 'its private key')
    .option('--tls-ca <file>', 'the authority that signed it, for the invitations')
    .action(init);
  mesh
    .command('serve')
    .description('run the installed nats-server with that configuration')
    .addOption(new Option('--background', 'leave it running in the background').conflicts('stop'))
    .option('--stop', 'stop the running server')
    .action(({ background, stop }: { background?: boolean; stop?: boolean }) =>
      background || stop ? show(call(stop ? 'mesh.stopServer' : 'mesh.serve', {})) : serveHere(),
    );
  withGuestFlags(mesh.command('invite <name>').description('make a credentials file for another host'))
    .option('--space <space>', 'if the server has several')
    .option('--out <file>', 'where to write it (default: NAME.muster.json)')
    .action(async (name: string, flags: GuestFlags & { out?: string }) => {
      const file = absolute(flags.out ?? `${name.toLowerCase()}.muster.json`);
      const use = flags.agent ? '' : ' Copy it to that machine, and run `muster mesh join FILE` there.';
      const invited = await call('mesh.invite', { name, space: flags.space, file, guest: guestOf(flags) });
      print(invited, () => `${file} holds the secret key of ${invited.name}.${use}`);
    });
  mesh
    .command('revoke <name>')
    .description("end a member's credentials, and its connection")
    .option('--space <space>', 'if the server has several')
    .action((name: string, flags: { space?: string }) => show(call('mesh.revoke', { name, ...flags })));
  withGuestFlags(mesh.command('permissions <name>').description('print what a server of your own must allow a member'))
    .option('--space <space>', 'its space', 'muster')
    .action(async (name: string, flags: GuestFlags & { space: string }) =>
      print(await call('mesh.permissions', { name, space: flags.space, guest: guestOf(flags) }), (all) =>
        JSON.stringify(all, undefined, 2),
      ),
    );
}

function addMemberCommands(mesh: Command): void {
  mesh
    .command('status', { isDefault: true })
    .description('show the space, the peers and what each may do')
    .action(() => show(call('mesh.status', {})));
  mesh
    .command('join [invitation]')
    .description('join a space by an invitation, or on an existing server by --url')
    .option('--url <addresses>', "a server's, or a cluster's with commas between them")
    .option('--creds <file>', 'a NATS .creds file or nkey seed')
    .option('--tls-ca <file>', "the authority that signed the server's certificate")
    .option('--space <space>', 'without an invitation (default: muster)')
    .option('--name <name>', "without an invitation (default: the machine's)")
    .action((given: string | undefined, { creds, tlsCa, ...flags }: Record<string, string | undefined>) => {
      const place = given?.includes('://') ? { url: given } : { invitation: optionalPath(given) };
      return show(call('mesh.join', { ...flags, ...place, credentials: optionalPath(creds), ca: optionalPath(tlsCa) }));
    });
  mesh
    .command('leave')
    .description('take this host out of its space, and delete its credentials')
    .option('--yes', 'even with messages that never reached the server')
    .action(({ yes }: { yes?: boolean }) => show(call('mesh.leave', { confirmed: yes })));
  mesh
    .command('allow')
    .description('set what a peer may do on this host')
    .argument('<peer>', "a host, NAME@guest, or '*' for any other")
    .argument('<what>', `all, none, default, or some of ${PEER_PERMISSIONS.join(',')}`)
    .option('--workspace <dir>', 'only in this workspace; repeatable', paths)
    .addOption(new Option('--everywhere', 'in every workspace again').conflicts('workspace'))
    .addOption(modeOption('the widest mode of an agent that it starts or drives (default: as before, or ask)'))
    .action(async (peer: string, what: string, { workspace, everywhere, mode }: AllowFlags) => {
      const may = parsePermissions(what);
      const found = await Promise.all((workspace ?? []).map((path) => call('workspace.find', { path })));
      const workspaces = everywhere ? null : workspace && found.map(({ id }) => id);
      await show(call('mesh.allow', { peer, access: may && { may, mode, workspaces } }));
    });
  mesh
    .command('ssh <peer> [destination]')
    .description('set what ssh is given to reach the terminals of a host (default: its name)')
    .action(async (peer: string, destination = '') =>
      print(
        await call('mesh.ssh', { peer, destination }),
        () => `Its terminals are at \`ssh ${destination || peer}\`.`,
      ),
    );
  mesh
    .command('forget <peer>')
    .description('take an offline peer off the roster')
    .action((peer: string) => show(call('mesh.forget', { peer })));
}

export function addMeshCommands(program: Command): void {
  const mesh = program.command('mesh').description('one roster for several machines');
  addMemberCommands(mesh);
  addSpaceCommands(mesh);

  program
    .command('bring <name>')
    .description("bring the work of another host's agent into a worktree here, to land it")
    .option('--cwd <dir>', 'the repository (default: the workspace of the same name)')
    .option('--yes', 'let your setup command run on its code')
    .action(async (agent: string, { cwd, yes }: { cwd?: string; yes?: boolean }) =>
      print(await call('branch.bring', { agent, cwd: optionalPath(cwd), confirmed: yes }), ({ name, git, leftOut }) => {
        const left = leftOut.length > 0 ? `\nNot included: ${listed(leftOut)}.` : '';
        return `It is on the branch ${git?.branch}. \`muster diff ${name}\` shows it, and \`muster land ${name}\` lands it.${left}`;
      }),
    );

  program
    .command('console')
    .description('turn the web console on, and print a link that works once')
    .option('--port <port>', 'on loopback (default: as before, or a free one)', count)
    .option('--origin <url>', 'the address that your own tunnel serves it at')
    .addOption(new Option('--off', 'turn it off, and sign every browser out').conflicts(['port', 'origin']))
    .action(async ({ off, ...flags }: { off?: boolean; port?: number; origin?: string }) =>
      off
        ? print((await call('console.off', {})) ?? {}, () => 'The console is off.')
        : print(await call('console.link', flags), ({ url }) => url),
    );
}
