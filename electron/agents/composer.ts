import { stat } from 'node:fs/promises';
import type { Draft } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { MAX_IMAGE_BYTES } from '../../shared/contract/limits';
import type { Model, Offers } from '../../shared/contract/providers/schemas';
import { imageType } from '../../shared/util/files';
import type { Services, Supervisor } from './supervisor';

/** The host's side of an agent's composer: its draft, what it can offer, and what it must refuse. */
export class Composer {
  private readonly agent: Supervisor;
  private readonly services: Services;
  private lastCarried: string | undefined;

  constructor(agent: Supervisor, services: Services) {
    this.agent = agent;
    this.services = services;
  }

  get draft(): Draft {
    return this.services.store.agentData(this.agent.record.id, 'draft') ?? { text: '', attachments: [] };
  }

  set draft(draft: Draft) {
    this.services.store.saveAgentData(this.agent.record.id, 'draft', draft);
  }

  /** Moves what is typed in a terminal that is about to close into the composer. */
  async carryFromTerminal({ mayDiscard }: { mayDiscard: boolean }): Promise<void> {
    const { record, lifecycle } = this.agent;
    const { driver } = lifecycle;
    if (record.view !== 'terminal' || !(await driver?.hasDraft?.().catch(() => false))) return;
    const text = await driver?.takeDraft?.().catch(() => undefined);
    // Claude's terminal keeps its draft, so a second look finds the same text.
    if (text && !(text === this.lastCarried && this.draft.text.includes(text))) this.carry(text);
    if (text === undefined && !mayDiscard)
      throw new MusterError(
        'needs-confirmation',
        `${record.name} has a draft in its terminal that Muster cannot read whole, so that would be lost.`,
      );
  }

  /** For a stop that has no way to confirm a loss. */
  carryOrRefuse(): Promise<void> {
    return this.carryFromTerminal({ mayDiscard: false }).catch(({ message }: Error) => {
      throw new MusterError('in-use', `${message} Send or clear it, or stop that agent first.`);
    });
  }

  carry(text: string): void {
    this.lastCarried = text;
    const { draft } = this;
    this.draft = { ...draft, text: [draft.text, text].filter(Boolean).join('\n') };
    this.services.publish({ type: 'draft-carried', agentId: this.agent.record.id, text });
  }

  /** What the agent itself has listed, or else what its CLI does. */
  async offers(): Promise<Offers> {
    const own = this.services.store.agentData(this.agent.record.id, 'offers');
    const probe = own?.models && own.commands ? undefined : await this.services.probe(this.agent.provider);
    return { models: own?.models ?? probe?.models ?? [], commands: own?.commands ?? probe?.commands ?? [] };
  }

  /** The listed model with this id, or the one in use. */
  async model(wanted?: string): Promise<Model | undefined> {
    const { pending, settings, applied } = this.agent.record;
    const id = wanted ?? pending?.model ?? settings.model ?? applied.model;
    const { models } = await this.offers();
    return models.find((model) => (id ? model.id === id || model.resolved === id : model.isDefault));
  }

  async checkAttachments(paths: string[]): Promise<void> {
    const { label, can } = this.agent.provider.info;
    for (const path of paths) {
      const refuse = (cause: string): never => {
        throw new MusterError('invalid', `${path} cannot be attached: ${cause}.`);
      };
      if (!can.transcript) refuse(`${label} takes no files`);
      const found = await stat(path).catch(() => refuse('it is not there'));
      if (!imageType(path)) continue;
      if (!found.isFile()) refuse('it is no file');
      if (found.size > MAX_IMAGE_BYTES) refuse('an image must be at most 5 MB');
      if (!this.agent.can.images) refuse(`${label} takes no images`);
      const model = await this.model();
      if (model?.isTextOnly) refuse(`${model.label} takes no images`);
    }
  }
}
