import { Argument, type Command } from 'commander';
import { quote } from 'shell-quote';
import { MusterError } from '../../shared/contract/errors';
import { isPathKind, needsLaunch, REFUSAL_KINDS, type RefusalKind } from '../../shared/contract/sandbox/constants';
import type { Allowance, ShownRefusal } from '../../shared/contract/sandbox/schemas';
import { accessText, refusalText, sandboxStatusText } from '../../shared/format/sandbox-wording';
import { realPathOf } from '../platform/real-paths';
import { absolute } from './arguments';
import { call } from './connection';
import { table } from './format';
import { workspaceIdOf } from './grant-commands';
import { print } from './output';

interface Flags {
  cwd: string;
  file?: boolean;
}

function targetOf(kind: RefusalKind, given = ''): string {
  if (!given && kind !== 'docker' && kind !== 'ssh-agent')
    throw new MusterError('invalid', `Name the ${isPathKind(kind) ? 'path' : kind} after "${kind}".`);
  return isPathKind(kind) ? absolute(given) : given;
}

const effectOf = ({ kind }: Allowance): string =>
  needsLaunch(kind) ? 'Each running agent restarts for it once its turn is over.' : 'That is in effect at once.';

function refusalLines(refusal: ShownRefusal): string {
  const { state, offer } = refusal;
  if (state !== 'open' || !offer) return refusalText(refusal);
  const flags = offer.kind === 'write' && !offer.isFolder ? ['--file'] : [];
  return `${refusalText(refusal)}\n  muster sandbox allow ${quote([offer.kind, offer.target, ...flags].filter(Boolean))}`;
}

export function addSandboxCommands(program: Command): void {
  const sandbox = program.command('sandbox').description('what sandboxes have refused, and what a workspace allows');
  const inWorkspace = (name: string, description: string): Command =>
    sandbox.command(name).description(description).option('--cwd <dir>', 'a folder of the workspace', '.');
  const withTarget = (name: string, description: string): Command =>
    inWorkspace(name, description)
      .addArgument(new Argument('<kind>', 'what it is').choices(REFUSAL_KINDS))
      .argument('[target]', 'the host, the port or the path');

  sandbox
    .command('status')
    .description('say whether this machine has a sandbox, or how to install it')
    .action(async () => print(await call('sandbox.status', {}), sandboxStatusText));

  sandbox
    .command('refused <agent>')
    .description("list what an agent's sandbox has refused")
    .action(async (agent: string) =>
      print(
        await call('sandbox.refusals', { agent }),
        (all) => all.map(refusalLines).join('\n') || 'Its sandbox has refused nothing.',
      ),
    );

  inWorkspace('ls', 'list what you have allowed, besides the set-up').action(async (flags: Flags) => {
    const id = await workspaceIdOf(flags);
    print(
      (await call('sandbox.list', {})).filter(({ workspaceId }) => workspaceId === id),
      (all) => table(all.map(({ kind, target }) => [kind, target])) || 'You have allowed nothing in this workspace.',
    );
  });

  withTarget('allow', 'allow something in every sandbox of a workspace')
    .option('--file', 'create a missing path as a file, and not as a folder')
    .action(async (kind: RefusalKind, given: string | undefined, flags: Flags) => {
      const named = targetOf(kind, given);
      const wanted = { kind, target: isPathKind(kind) ? realPathOf(named) : named, isFolder: !flags.file };
      print(
        await call('sandbox.allow', { workspaceId: await workspaceIdOf(flags), ...wanted }),
        (allowed) => `Allowed ${accessText(allowed)}. ${effectOf(allowed)}`,
      );
    });

  withTarget('rm', 'revoke it').action(async (kind: RefusalKind, given: string | undefined, flags: Flags) => {
    const [workspaceId, named] = [await workspaceIdOf(flags), targetOf(kind, given)];
    // An allowed path may have become a link since.
    const isListed = (await call('sandbox.list', {})).some(({ target }) => target === named);
    const target = isPathKind(kind) && !isListed ? realPathOf(named) : named;
    print(
      await call('sandbox.revoke', { workspaceId, kind, target }),
      (revoked) => `Revoked ${accessText(revoked)}. ${effectOf(revoked)}`,
    );
  });
}
