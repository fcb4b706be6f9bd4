import { type PeerRule, peerRuleOf } from '../../../shared/contract/access';
import { at, GUESTS, isRemote } from '../../../shared/contract/address';
import { answer, start } from '../../../shared/contract/agents/commands';
import { MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { ANY_PEER, accessOf, DEFAULT_ACCESS, mayLook } from '../../../shared/contract/mesh/access';
import { PEER_PERMISSIONS, PERMISSION_LABELS, type PeerPermission } from '../../../shared/contract/mesh/permissions';
import { type Access, accessSchema } from '../../../shared/contract/mesh/schemas';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import { agentNamedIn, type Call, isCallOf } from '../../core/call';
import type { Provider } from '../../providers/provider';
import { SESSION_SCOPES } from '../../providers/requests';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import type { Workspaces } from '../../workspaces/workspaces';
import { isWider } from '../teams/inheritance';
import { isShared } from './visibility';

interface GateDeps {
  store: Store;
  roster: Roster;
  workspaces: Workspaces;
  /** Undefined while this host is in no mesh. */
  hostName(): string | undefined;
  isMember(peer: string): boolean;
}

/** These permissions make an agent act, so they are also limited by the agent's mode. */
const DRIVING: PeerPermission[] = ['send', 'answer', 'start', 'attach'];

/** A shell never asks for approval, and arguments, variables and options can widen any mode. These count as full access. */
function effectiveMode(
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
  private readonly deps: GateDeps;
  private readonly stored: Values<Access>;

  constructor(deps: GateDeps) {
    this.deps = deps;
    this.stored = deps.store.table({ table: 'mesh_access', schema: accessSchema, subject: 'the access of' });
    this.all = Object.fromEntries(this.stored.entries());
  }

  allow({ peer: name, access }: CommandParams<'mesh.allow'>): void {
    const { isMember } = this.deps;
    const peer = !isMember(name) && isMember(at(name, GUESTS)) ? at(name, GUESTS) : name;
    const may = PEER_PERMISSIONS.filter(
      (permission) => access?.may.includes(permission) || (permission === 'look' && access?.may.length),
    );
    const before = Object.hasOwn(this.all, peer) ? accessOf(this.all, peer) : DEFAULT_ACCESS;
    const { mode = before.mode, workspaces = before.workspaces } = access ?? {};
    if (access) this.stored.set(peer, { may, mode, workspaces: workspaces ?? undefined });
    else this.stored.delete(peer);
    this.all = Object.fromEntries(this.stored.entries());
  }

  /** Whether every host may look at the workspace, also one that joins later. Without one, at all workspaces. */
  showsAll(workspaceId?: string): boolean {
    const hosts = [ANY_PEER, ...Object.keys(this.all).filter((peer) => !isRemote(peer))];
    return hosts.every((peer) => mayLook(accessOf(this.all, peer), workspaceId));
  }

  /** Why the peer may not do this to the agent. */
  refusal(peer: string, permission: PeerPermission, { record, provider }: Supervisor): string | undefined {
    const { settings, pending, workspaceId, name } = record;
    if (!isShared(record)) return `${name} is not on the mesh.`;
    if (permission === 'send' && provider.kind === 'shell' && mayLook(accessOf(this.all, peer), workspaceId))
      return `${name} is a shell, which would run a message as commands.`;
    const mode = pending?.mode && isWider(pending.mode, settings.mode) ? pending.mode : settings.mode;
    return this.refusalIn(peer, permission, workspaceId, () => effectiveMode({ ...settings, mode }, provider));
  }

  /** Rejects unless the peer passes the command's `access.peer`. */
  async check(call: Call, peer: string): Promise<void> {
    const rule = peerRuleOf(call.command.access);
    if (!rule || isRemote(agentNamedIn(call) ?? ''))
      throw new MusterError('forbidden', `${this.host} does that only for its own user, and never from another host.`);
    const refusal = isCallOf(call, start)
      ? await this.startRefusal(peer, call.input, rule)
      : (this.permissionRefusal(peer, rule.permission, agentNamedIn(call)) ?? this.inputRefusal(peer, call, rule));
    if (refusal) throw new MusterError('forbidden', refusal);
  }

  private get host(): string {
    return this.deps.hostName() ?? 'This host';
  }

  /** A command that names no agent could affect any, so it needs the permission in every workspace and for any mode. */
  private permissionRefusal(
    peer: string,
    permission: PeerPermission | 'any',
    agent: string | undefined,
  ): string | undefined {
    if (permission === 'any') return undefined;
    if (agent === undefined) return this.refusalIn(peer, permission, '', () => 'full');
    return this.refusal(peer, permission, this.deps.roster.find(agent));
  }

  private inputRefusal(peer: string, call: Call, rule: PeerRule<object>): string | undefined {
    if (rule.needsAllWorkspaces?.(call.input) && accessOf(this.all, peer).workspaces)
      return `That may reach beyond the workspaces that ${peer} may use.`;
    return rule.refusal?.(call.input) ?? (isCallOf(call, answer) ? this.answerRefusal(peer, call.input) : undefined);
  }

  private refusalIn(
    peer: string,
    permission: PeerPermission,
    workspaceId: string,
    agentMode: () => Mode,
  ): string | undefined {
    const { may, workspaces, mode } = accessOf(this.all, peer);
    const refused = (what: string): string => this.refused(peer, what);
    if (!may.includes(permission)) return refused(PERMISSION_LABELS[permission]);
    if (workspaces && !workspaces.includes(workspaceId)) return refused('into that workspace');
    if (!DRIVING.includes(permission) || !isWider(agentMode(), mode)) return undefined;
    return refused(`go beyond the mode "${MODE_LABELS[mode]}", and that agent counts as "${MODE_LABELS[agentMode()]}"`);
  }

  private async startRefusal(
    peer: string,
    wanted: CommandParams<'agent.start'>,
    rule: PeerRule<object>,
  ): Promise<string | undefined> {
    const { workspaces, roster } = this.deps;
    // This comes first, because an error about the folder would reveal whether it exists.
    if (!accessOf(this.all, peer).may.includes('start')) return this.refusalIn(peer, 'start', '', () => 'full');
    const { provider, cwd, mode = 'ask' } = wanted;
    if (!provider) throw new MusterError('usage', 'A provider is needed (--provider) to start on another host.');
    const refusal = rule.refusal?.(wanted);
    if (refusal) return refusal;
    const { workspace } = await workspaces.admit(cwd);
    const agentMode = effectiveMode({ ...wanted, mode }, roster.findProvider(provider));
    return this.refusalIn(peer, 'start', workspace.id, () => agentMode);
  }

  /** A peer must not gain, by answering a request, what it could not ask for directly. */
  private answerRefusal(
    peer: string,
    { agent, requestId, decision, scope }: CommandParams<'agent.answer'>,
  ): string | undefined {
    const { record, requests } = this.deps.roster.find(agent);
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
      (ask) => allowed.includes(ask.request) && ask.deed.type === 'call' && ask.deed.name === start.name,
    );
    return starts && !access.may.includes('start') ? this.refused(peer, PERMISSION_LABELS.start) : undefined;
  }

  private refused(peer: string, what: string): string {
    return `${this.host} does not let ${peer} ${what}; \`muster mesh allow\` there changes that.`;
  }
}
