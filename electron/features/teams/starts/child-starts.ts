import { MODE_LABELS } from '../../../../shared/contract/agents/constants';
import { counted } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { Launcher } from '../../../agents/launcher';
import { requireFree } from '../../../agents/names';
import type { ApprovalRequest } from '../../../core/approval';
import { type AgentActor, forbidden } from '../actor';
import type { AgentFile } from '../files/agent-file';
import type { Guards } from '../guards/guards';
import { channelRefusal, childMembership, childModeOf, folderRefusal, settingsRefusal } from '../inheritance';
import type { Members } from '../members';
import type { Messages } from '../messages/messages';
import type { Policies } from '../policies';
import { type ResolvedStart, resolveStart, type WantedStart } from './resolve-start';

function approvalRequest({ start, membership }: ResolvedStart, file: AgentFile | undefined): ApprovalRequest {
  const { name, provider, mode, model, worktree, prompt, addDirs } = start;
  const { role, isDetached } = membership;
  const folder = worktree ? 'own worktree' : 'same folder';
  const facts = [
    name,
    provider,
    model,
    MODE_LABELS[mode],
    role && `role ${role}`,
    file && `from ${file.path}`,
    worktree?.pullRequest ? `on pull request ${worktree.pullRequest}` : folder,
    addDirs.length > 0 && counted(addDirs.length, 'extra folder'),
    isDetached && 'detached',
  ];
  const summary = facts.filter(Boolean).join(' · ');
  return { subject: 'start', title: 'Wants to start an agent', summary, detail: prompt };
}

interface ChildStartsDeps {
  agents: Agents;
  launcher: Launcher;
  members: Members;
  policies: Policies;
  guards: Guards;
  messages: Messages;
}

/** Adds an agent for another agent, within the parent's own access, policy and limits. */
export class ChildStarts {
  private readonly deps: ChildStartsDeps;

  constructor(deps: ChildStartsDeps) {
    this.deps = deps;
  }

  async add(actor: AgentActor, wanted: WantedStart, file: AgentFile | undefined): Promise<AgentHandle> {
    const { agents, launcher, members, policies, guards, messages } = this.deps;
    const { self: parent } = actor;
    const asked = wanted.mode ?? file?.mode;
    const mode = childModeOf(parent, asked);
    const resolved = resolveStart({ ...wanted, mode }, file, parent.record.provider);
    const { start } = resolved;
    await this.requireNoWider(parent, wanted, resolved);
    if (start.provider === parent.record.provider) start.account = parent.record.settings.account;
    // The user is not asked about a start that would fail.
    await launcher.check({ ...start, settings: start });
    const names = agents.all().map(({ record }) => record.name);
    if (wanted.name) requireFree(wanted.name, names);
    // If a pause began just after the user allowed this, the child's prompt waits like any message.
    if (members.isPaused(parent) && !actor.approval) throw forbidden(parent, 'its work is paused');
    if (policies.of(parent).starting !== 'closed') guards.requireRoomForChild(parent);
    policies.require(actor, 'starting', approvalRequest(resolved, file));
    // Counted before the next wait, or several calls at once would all find room.
    guards.countChild(parent);

    const membership = childMembership(members.get(parent), resolved.membership);
    return launcher.add(start, {
      parent,
      isNameLoose: !wanted.name,
      isReadOnly: parent.record.settings.isReadOnly || (mode === 'sandbox' && asked === 'plan'),
      initialize: (child) => members.reset(child, membership),
      queuePrompt: (child, text) =>
        messages.deliver(child, { text, from: parent.record.name, routing: messages.questionRouting(actor) }),
    });
  }

  private async requireNoWider(parent: AgentHandle, wanted: WantedStart, resolved: ResolvedStart): Promise<void> {
    const { launcher, members } = this.deps;
    const { start, membership } = resolved;
    if (launcher.findProvider(start.provider).kind === 'shell')
      throw forbidden(parent, 'a shell runs commands with no approval');
    const refusal =
      settingsRefusal(parent, wanted, start.mode) ??
      channelRefusal(members.get(parent), membership) ??
      (await folderRefusal(parent, start));
    if (refusal) throw forbidden(parent, refusal);
  }
}
