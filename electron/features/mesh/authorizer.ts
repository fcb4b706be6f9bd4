import { type PeerRule, peerRuleOf } from '../../../shared/contract/access';
import { isRemote } from '../../../shared/contract/address';
import { answer, start } from '../../../shared/contract/agents/commands';
import { isWider, MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { mayLook } from '../../../shared/contract/mesh/access';
import { PERMISSION_LABELS, type PeerPermission } from '../../../shared/contract/mesh/permissions';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { agentNamedIn, type Call, isCallOf } from '../../core/call';
import type { Provider } from '../../providers/provider';
import { SESSION_SCOPES } from '../../providers/requests';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Policies } from '../teams/policies';
import type { PeerAccess } from './access';

/** These permissions make an agent act, so they are also limited by the agent's mode. */
const LIMITED_BY_MODE: PeerPermission[] = ['send', 'answer', 'start', 'attach'];

/** A shell never asks for approval, and arguments, variables and options can widen any mode. These count as full access. */
function effectiveMode({ mode, args, env, sealedEnv, options }: Settings, provider: Provider): Mode {
  const hasPermissionSet = provider.info.options.some(({ key, isPermission }) => isPermission && options[key]);
  const hasExtras = sealedEnv !== undefined || args.length + Object.keys(env).length > 0;
  return provider.kind === 'shell' || hasPermissionSet || hasExtras ? 'full' : mode;
}

/** Approving a plan, or allowing all edits, puts the agent in a mode. */
function modeAfter({ kind, sessionScope }: Request, isForSession: boolean): Mode | undefined {
  if (isForSession && (kind === 'plan' || sessionScope === SESSION_SCOPES.edits)) return 'edits';
  return kind === 'plan' ? 'ask' : undefined;
}

interface AuthorizerDeps {
  access: PeerAccess;
  agents: Agents;
  workspaces: Workspaces;
  launcher: Launcher;
  policies: Policies;
  /** Undefined while this host is in no mesh. */
  hostName(): string | undefined;
}

/** Checks what a peer asks for against the access that it has. */
export class Authorizer {
  private readonly deps: AuthorizerDeps;

  constructor(deps: AuthorizerDeps) {
    this.deps = deps;
  }

  /** Why the peer may not use this permission on the agent, or undefined if it may. */
  refusal(peer: string, permission: PeerPermission, { record, provider }: AgentHandle): string | undefined {
    const { kind, settings, pending, workspaceId, name } = record;
    if (kind === 'mirror') return `${name} is not on the mesh.`;
    if (permission === 'send' && kind === 'shell' && mayLook(this.deps.access.of(peer), workspaceId))
      return `${name} is a shell, which would run a message as commands.`;
    const refusalAs = (mode: Mode): string | undefined =>
      this.refusalIn(peer, permission, workspaceId, effectiveMode({ ...settings, mode }, provider));
    return refusalAs(settings.mode) ?? (pending?.mode && refusalAs(pending.mode));
  }

  /** The mode of a peer's start. A peer that is confined to the sandbox gets it by default, since an older one cannot name it. */
  modeOfStart(peer: string, { mode }: CommandParams<'agent.start'>): Mode {
    return mode ?? (this.deps.access.of(peer).mode === 'sandbox' ? 'sandbox' : 'ask');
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
    if (agent === undefined) return this.refusalIn(peer, permission, '', 'full');
    return this.refusal(peer, permission, this.deps.agents.find(agent));
  }

  private inputRefusal(peer: string, call: Call, rule: PeerRule<object>): string | undefined {
    if (rule.needsAllWorkspaces?.(call.input) && this.deps.access.of(peer).workspaces)
      return `That may reach beyond the workspaces that ${peer} may use.`;
    return rule.refusal?.(call.input) ?? (isCallOf(call, answer) ? this.answerRefusal(peer, call.input) : undefined);
  }

  private refusalIn(
    peer: string,
    permission: PeerPermission,
    workspaceId: string,
    agentMode: Mode,
  ): string | undefined {
    const { may, workspaces, mode } = this.deps.access.of(peer);
    if (!may.includes(permission)) return this.doesNotLet(peer, PERMISSION_LABELS[permission]);
    if (workspaces && !workspaces.includes(workspaceId)) return this.doesNotLet(peer, 'into that workspace');
    if (!LIMITED_BY_MODE.includes(permission) || !isWider(agentMode, mode)) return undefined;
    return this.doesNotLet(
      peer,
      `go beyond the mode "${MODE_LABELS[mode]}", and that agent counts as "${MODE_LABELS[agentMode]}"`,
    );
  }

  private async startRefusal(
    peer: string,
    wanted: CommandParams<'agent.start'>,
    rule: PeerRule<object>,
  ): Promise<string | undefined> {
    const { access, workspaces, launcher } = this.deps;
    // This comes first, because an error about the folder would reveal whether it exists.
    if (!access.of(peer).may.includes('start')) return this.doesNotLet(peer, PERMISSION_LABELS.start);
    const { provider, cwd } = wanted;
    const mode = this.modeOfStart(peer, wanted);
    if (!provider) throw new MusterError('usage', 'A provider is needed (--provider) to start on another host.');
    const refusal = rule.refusal?.(wanted);
    if (refusal) return refusal;
    const { workspace } = await workspaces.admit(cwd);
    return this.refusalIn(
      peer,
      'start',
      workspace.id,
      effectiveMode({ ...wanted, mode }, launcher.findProvider(provider)),
    );
  }

  /** A peer must not gain, by answering a request, what it could not ask for directly. */
  private answerRefusal(peer: string, input: CommandParams<'agent.answer'>): string | undefined {
    const { requestId, decision, scope } = input;
    const agent = this.deps.agents.find(input.agent);
    const access = this.deps.access.of(peer);
    const allowed = agent.requests.filter(({ id }) => decision === 'allow' && id === (requestId ?? id));
    if (access.mode !== 'full' && allowed.some((request) => this.deps.policies.leavesSandbox(agent, request)))
      return this.doesNotLet(peer, 'allow a message out of a sandbox, which needs the mode "Full access"');
    // No answer takes an agent out of its sandbox.
    const mode = (agent.record.settings.mode === 'sandbox' ? [] : allowed)
      .map((request) => modeAfter(request, scope === 'session'))
      .find((next) => next && isWider(next, access.mode));
    if (mode)
      return this.doesNotLet(
        peer,
        `go beyond the mode "${MODE_LABELS[access.mode]}", and that answer sets "${MODE_LABELS[mode]}"`,
      );
    const startsAgent = allowed.some((request) => this.deps.policies.startsAgent(agent, request));
    return startsAgent && !access.may.includes('start') ? this.doesNotLet(peer, PERMISSION_LABELS.start) : undefined;
  }

  private doesNotLet(peer: string, what: string): string {
    return `${this.host} does not let ${peer} ${what}; \`muster mesh allow\` there changes that.`;
  }
}
