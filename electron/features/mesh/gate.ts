import { at, GUESTS, isRemote } from '../../../shared/contract/address';
import { MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandName, CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { ANY_PEER, accessOf, DEFAULT_ACCESS, mayLook } from '../../../shared/contract/mesh/access';
import { PEER_PERMISSIONS, PERMISSION_LABELS, type PeerPermission } from '../../../shared/contract/mesh/permissions';
import type { Access } from '../../../shared/contract/mesh/schemas';
import type { Supervisor } from '../../agents/supervisor';
import type { Provider } from '../../providers/provider';
import { SESSION_SCOPES } from '../../providers/requests';
import { isWider } from '../teams/inheritance';
import { isShared } from './announcer';
import type { Mesh } from './mesh';

/** What a peer can ask for. A command that is not here, as none is that changes configuration, is never run from afar. */
export const DEED_OF: Partial<Record<CommandName, PeerPermission>> = {
  'agent.get': 'look',
  'agent.wait': 'look',
  'transcript.page': 'look',
  'transcript.detail': 'look',
  'queue.read': 'look',
  'review.changes': 'look',
  'review.patch': 'look',
  'review.file': 'look',
  'branch.pack': 'look',
  'agent.send': 'send',
  'agent.interrupt': 'send',
  'queue.drop': 'send',
  'queue.sendNow': 'send',
  'agent.answer': 'answer',
  'agent.start': 'start',
  'agent.resume': 'start',
  'agent.stop': 'stop',
  'agent.remove': 'remove',
  'worktree.losses': 'remove',
  'terminal.ticket': 'attach',
};

/** These make an agent act, so its mode counts. */
const DRIVING: PeerPermission[] = ['send', 'answer', 'start', 'attach'];

/** A shell asks nobody, and arguments, variables and options can widen any mode. */
function reachOf(
  { mode, args, env, sealedEnv, options }: Omit<Settings, 'mode'> & { mode: Mode },
  provider: Provider,
): Mode {
  const hasPermissionSet = provider.info.options.some(({ key, isPermission }) => isPermission && options[key]);
  const hasExtras = sealedEnv !== undefined || args.length + Object.keys(env).length > 0;
  return provider.kind === 'shell' || hasPermissionSet || hasExtras ? 'full' : mode;
}

/** Approving a plan, or allowing all edits, puts the agent in a mode. */
function modeAfter({ kind, sessionScope }: Request, isForSession: boolean): Mode | undefined {
  if (isForSession && (kind === 'plan' || sessionScope === SESSION_SCOPES.edits)) return 'edits';
  return kind === 'plan' ? 'ask' : undefined;
}

/** What this host lets its peers do. Only its own user sets that. */
export class Gate {
  all: Record<string, Access>;
  private readonly mesh: Mesh;

  constructor(mesh: Mesh) {
    this.mesh = mesh;
    this.all = mesh.around.store.values('mesh_access') as Record<string, Access>;
  }

  allow({ peer: name, access }: CommandParams<'mesh.allow'>): void {
    const { store } = this.mesh.around;
    const peers = this.mesh.member?.peers;
    const peer = !peers?.has(name) && peers?.has(at(name, GUESTS)) ? at(name, GUESTS) : name;
    const may = PEER_PERMISSIONS.filter(
      (deed) => access?.may.includes(deed) || (deed === 'look' && access?.may.length),
    );
    const before = Object.hasOwn(this.all, peer) ? accessOf(this.all, peer) : DEFAULT_ACCESS;
    const { mode = before.mode, workspaces = before.workspaces } = access ?? {};
    if (access) store.saveValue('mesh_access', peer, { may, mode, workspaces: workspaces ?? undefined });
    else store.removeValue('mesh_access', peer);
    this.all = store.values('mesh_access') as Record<string, Access>;
  }

  /** Whether every host may look at the workspace, also one that joins later. With none, at all of them. */
  showsAll(workspaceId?: string): boolean {
    const hosts = [ANY_PEER, ...Object.keys(this.all).filter((peer) => !isRemote(peer))];
    return hosts.every((peer) => mayLook(accessOf(this.all, peer), workspaceId));
  }

  /** Why the peer may not do this to the agent. */
  refusal(peer: string, deed: PeerPermission, { record, provider }: Supervisor): string | undefined {
    const { settings, pending, workspaceId, name } = record;
    if (!isShared(record)) return `${name} is not on the mesh.`;
    if (deed === 'send' && provider.kind === 'shell' && mayLook(accessOf(this.all, peer), workspaceId))
      return `${name} is a shell, which would run a message as commands.`;
    const mode = pending?.mode && isWider(pending.mode, settings.mode) ? pending.mode : settings.mode;
    return this.refusalIn(peer, deed, workspaceId, () => reachOf({ ...settings, mode }, provider));
  }

  async check<Name extends CommandName>(peer: string, name: Name, params: CommandParams<Name>): Promise<void> {
    if (name === 'mesh.presence') return;
    const deed = DEED_OF[name];
    const { agent } = params as { agent?: string };
    if (!deed || isRemote(agent ?? ''))
      throw new MusterError('forbidden', `${this.host} does that only for its own user, and never from another host.`);
    const refusal =
      agent === undefined
        ? await this.startRefusal(peer, params as CommandParams<'agent.start'>)
        : (this.refusal(peer, deed, this.mesh.around.teams.roster.find(agent)) ??
          this.changeRefusal(peer, params) ??
          (deed === 'answer' && this.answerRefusal(peer, params as CommandParams<'agent.answer'>)));
    if (refusal) throw new MusterError('forbidden', refusal);
  }

  private get host(): string {
    return this.mesh.member?.name ?? 'This host';
  }

  private refusalIn(peer: string, deed: PeerPermission, workspaceId: string, reach: () => Mode): string | undefined {
    const { may, workspaces, mode } = accessOf(this.all, peer);
    const refused = (what: string): string => this.refused(peer, what);
    if (!may.includes(deed)) return refused(PERMISSION_LABELS[deed]);
    if (workspaces && !workspaces.includes(workspaceId)) return refused('into that workspace');
    if (!DRIVING.includes(deed) || !isWider(reach(), mode)) return undefined;
    return refused(`go beyond the mode "${MODE_LABELS[mode]}", and that agent counts as "${MODE_LABELS[reach()]}"`);
  }

  private async startRefusal(peer: string, wanted: CommandParams<'agent.start'>): Promise<string | undefined> {
    const { workspaces, teams } = this.mesh.around;
    // Before the folder is looked at, which would tell whether it is there.
    if (!accessOf(this.all, peer).may.includes('start')) return this.refusalIn(peer, 'start', '', () => 'full');
    const { provider, cwd, mode = 'ask', addDirs, account, file, host, instructions } = wanted;
    if (!provider) throw new MusterError('usage', 'A provider is needed (--provider) to start on another host.');
    if (addDirs.length > 0 || account || file || host || instructions)
      return `${this.host} takes no extra folders, account or agent file from another host.`;
    const { workspace } = await workspaces.admit(cwd);
    const reach = reachOf({ ...wanted, mode }, teams.roster.findProvider(provider));
    return this.refusalIn(peer, 'start', workspace.id, () => reach);
  }

  /** An answer must not get the peer what it could not ask for itself. */
  private answerRefusal(
    peer: string,
    { agent, requestId, decision, scope }: CommandParams<'agent.answer'>,
  ): string | undefined {
    const { record, requests } = this.mesh.around.teams.roster.find(agent);
    const access = accessOf(this.all, peer);
    const allowed = requests.filter(({ id }) => decision === 'allow' && id === (requestId ?? id));
    const mode = allowed
      .map((request) => modeAfter(request, scope === 'session'))
      .find((next) => next && isWider(next, access.mode));
    if (mode)
      return this.refused(
        peer,
        `go beyond the mode "${MODE_LABELS[access.mode]}", and that answer sets "${MODE_LABELS[mode]}"`,
      );
    const starts = record.member.asks.some(
      ({ request, deed }) => allowed.includes(request) && deed.type === 'call' && deed.name === 'agent.start',
    );
    return starts && !access.may.includes('start') ? this.refused(peer, PERMISSION_LABELS.start) : undefined;
  }

  private refused(peer: string, what: string): string {
    return `${this.host} does not let ${peer} ${what}; \`muster mesh allow\` there changes that.`;
  }

  private changeRefusal(peer: string, params: object): string | undefined {
    const { scope, mode, skipSetup, unarchive, attachments, family } = params as Record<string, unknown>;
    if (scope === 'always' || mode || skipSetup || unarchive)
      return `That would change the settings of ${this.host}, which is never done from another host.`;
    if (Array.isArray(attachments) && attachments.length > 0) return 'Files cannot be attached from another host.';
    const isBounded = accessOf(this.all, peer).workspaces !== undefined;
    return family && isBounded ? `A family may reach beyond the workspaces that ${peer} may use.` : undefined;
  }
}
