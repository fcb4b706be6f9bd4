import { stat } from 'node:fs/promises';
import type { Draft } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import { MAX_IMAGE_BYTES } from '../../shared/contract/limits';
import type { Model, Offers } from '../../shared/contract/providers/schemas';
import { imageType } from '../../shared/util/files';
import type { InstalledClis } from '../providers/installed';
import type { Driver } from '../providers/provider';
import type { AgentHandle } from './handle';
import type { OwnSlices } from './own-slices';

interface ComposerDeps {
  agent: AgentHandle;
  slices: Pick<OwnSlices, 'draft' | 'offers'>;
  installed: InstalledClis;
  driver(): Driver | undefined;
  publish(event: HostEvent): void;
}

/** The host's side of an agent's composer: its draft, what it can offer, and what it must refuse. */
export class Composer {
  private readonly deps: ComposerDeps;
  private lastAppended: string | undefined;

  constructor(deps: ComposerDeps) {
    this.deps = deps;
  }

  get draft(): Draft {
    return this.deps.slices.draft.get(this.deps.agent);
  }

  set draft(draft: Draft) {
    this.deps.slices.draft.set(this.deps.agent, draft);
  }

  /** Moves what is typed in a terminal that is about to close into the composer. */
  async saveTerminalDraft({ mayDiscard }: { mayDiscard: boolean }): Promise<void> {
    const { record } = this.deps.agent;
    const driver = this.deps.driver();
    if (record.view !== 'terminal' || !driver?.takeDraft) return;
    const text = await driver.takeDraft().catch(() => undefined);
    // Claude's terminal keeps its draft, so a second read finds the same text.
    if (text && !(text === this.lastAppended && this.draft.text.includes(text))) this.append(text);
    if (text === undefined && !mayDiscard)
      throw new MusterError(
        'needs-confirmation',
        `${record.name} has a draft in its terminal that Muster cannot read whole, so that would be lost.`,
      );
  }

  /** Call this before a client replaces the edit of a queued message. An edit that it has not seen moves to the draft. */
  rescueEdit({ text, edit }: { text: string; edit?: string }, seenEdit: string | undefined): void {
    if (edit && seenEdit !== undefined && edit !== seenEdit && edit !== text) this.append(edit);
  }

  /** Adds text to the draft, and tells the clients. */
  append(text: string): void {
    this.lastAppended = text;
    const { draft } = this;
    this.draft = { ...draft, text: [draft.text, text].filter(Boolean).join('\n') };
    this.deps.publish({ type: 'draft-carried', agentId: this.deps.agent.record.id, text });
  }

  /** What the agent itself has listed, or else what its CLI does. */
  async offers(): Promise<Offers> {
    const own = this.deps.slices.offers.get(this.deps.agent);
    const probe = own?.models && own.commands ? undefined : await this.deps.installed.probe(this.deps.agent.provider);
    return { models: own?.models ?? probe?.models ?? [], commands: own?.commands ?? probe?.commands ?? [] };
  }

  /** The listed model with this id, or the one in use. */
  async model(wanted?: string): Promise<Model | undefined> {
    const { pending, settings, applied } = this.deps.agent.record;
    const id = wanted ?? pending?.model ?? settings.model ?? applied.model;
    const { models } = await this.offers();
    return models.find((model) => (id ? model.id === id || model.resolved === id : model.isDefault));
  }

  async checkAttachments(paths: string[]): Promise<void> {
    const { label, can } = this.deps.agent.provider.info;
    for (const path of paths) {
      const refuse = (cause: string): never => {
        throw new MusterError('invalid', `${path} cannot be attached: ${cause}.`);
      };
      if (!can.transcript) refuse(`${label} takes no files`);
      const found = await stat(path).catch(() => refuse('it is not there'));
      if (!imageType(path)) continue;
      if (!found.isFile()) refuse('it is not a file');
      if (found.size > MAX_IMAGE_BYTES) refuse('an image must be at most 5 MB');
      if (!this.deps.agent.can.images) refuse(`${label} takes no images`);
      const model = await this.model();
      if (model?.isTextOnly) refuse(`${model.label} takes no images`);
    }
  }
}
