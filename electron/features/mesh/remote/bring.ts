import { startSchema } from '../../../../shared/contract/agents/inputs';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { packBranch } from '../../../../shared/contract/mesh/commands';
import type { Packed } from '../../../../shared/contract/mesh/schemas';
import { excerpt } from '../../../../shared/util/text';
import type { Launcher } from '../../../agents/launcher';
import { withSuffix } from '../../../agents/names';
import type { Checkouts } from '../../../git/checkouts';
import { forkPoint, listBranches, resolve } from '../../../git/refs';
import { commandProvider } from '../../../providers/registry';
import type { Workspaces } from '../../../workspaces/workspaces';
import type { WorktreePlanner } from '../../worktrees/planner';
import type { SetupConfig } from '../../worktrees/setup';
import { slugOf } from '../../worktrees/worktree';
import type { Peers } from '../presence/peers';
import type { CallClient } from './call-client';
import type { RemoteHandlers } from './handlers';
import { matchingWorkspace } from './matching-workspace';

/** How many of its recent commits this host names, so that the other leaves their objects out of the pack. */
const KNOWN_COMMITS = 1000;

/** The remote agent whose work is brought. */
interface Source {
  /** As `name@host`. */
  agentName: string;
  workspaceName: string | undefined;
  fetchPack(known: string[]): Promise<Packed>;
}

interface BranchImporterDeps {
  workspaces: Workspaces;
  checkouts: Checkouts;
  planner: WorktreePlanner;
  setup: SetupConfig;
  launcher: Launcher;
}

/** Gives a remote agent's work a branch and a worktree on this host, with a shell through which it is reviewed and landed. */
export class BranchImporter {
  private readonly deps: BranchImporterDeps;

  constructor(deps: BranchImporterDeps) {
    this.deps = deps;
  }

  async bring(source: Source, input: CommandParams<'branch.bring'>): Promise<CommandResults['branch.bring']> {
    const { workspaces, launcher, planner } = this.deps;
    const repositories = workspaces.list().filter(({ trusted, branch }) => trusted && branch);
    const cwd = input.cwd ?? matchingWorkspace(repositories, source.workspaceName, 'this host').path;
    await this.requireSetupConfirmed(cwd, source, input);
    const name = source.agentName.replace('@', '-').slice(0, 56);
    const { leftOut, ...worktree } = await this.createBranch(cwd, name, source);
    const start = startSchema.parse({ id: input.id, name, provider: commandProvider.info.id, cwd, worktree });
    const placer = await planner.placerForAgentWork(cwd, worktree);
    const shell = await launcher.start(start, { isNameLoose: true, placer });
    return { ...shell.describe(), leftOut };
  }

  private async requireSetupConfirmed(
    cwd: string,
    { agentName }: Source,
    { confirmed }: CommandParams<'branch.bring'>,
  ): Promise<void> {
    const { workspace } = await this.deps.workspaces.admit(cwd);
    const { setup } = await this.deps.setup.confirmed(workspace.id);
    if (!setup || confirmed === true || (confirmed || []).includes(setup)) return;
    throw new MusterError(
      'needs-confirmation',
      `Your setup command, \`${excerpt(setup)}\`, would run here on the code of ${agentName}, which \`muster diff ${agentName}\` shows.`,
    );
  }

  private async createBranch(
    cwd: string,
    name: string,
    { fetchPack }: Source,
  ): Promise<{ branch: string; base: string | undefined; leftOut: string[] }> {
    const { source: repository } = await this.deps.planner.plan(cwd, {});
    const git = await this.deps.checkouts.git(repository);
    const recent = await git.text(['rev-list', `--max-count=${KNOWN_COMMITS}`, 'HEAD', '--branches', '--remotes']);
    const { pack, commit, base, leftOut } = await fetchPack(recent.split('\n'));
    const input = Buffer.from(pack, 'base64').toString('latin1');
    // `--strict` refuses a broken object, and an object that refers to a missing one.
    await git.run(['index-pack', '--stdin', '--strict'], { input, encoding: 'latin1' });
    const tip = await resolve(git, `${commit}^{commit}`);
    if (!tip || !(await forkPoint(git, 'HEAD', tip)))
      throw new MusterError('unsupported', `That work shares no history with ${repository}.`);

    const branches = (await listBranches(git)).map((branch) => branch.name);
    const branch = withSuffix(slugOf(name), branches);
    await git.run(['branch', '--no-track', '--', branch, tip]);
    return { branch, base: branches.find((own) => own === base), leftOut };
  }
}

export const bringHandler = (calls: CallClient, peers: Peers, importer: BranchImporter): RemoteHandlers => ({
  'branch.bring': (input, target) => {
    const { agent, peer } = target;
    const workspaceName = peers.get(peer).workspaces.find(({ id }) => id === agent.workspaceId)?.name;
    const fetchPack = (known: string[]): Promise<Packed> => calls.forward(target, packBranch, { known });
    return importer.bring({ agentName: agent.name, workspaceName, fetchPack }, input);
  },
});
