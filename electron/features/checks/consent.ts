import { z } from 'zod';
import type { CheckConsent } from '../../../shared/contract/jobs/schemas';
import type { EventBus } from '../../core/events';
import { statusOf } from '../../sandbox/availability';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Sandboxes } from '../sandbox/sandboxes';

interface Deps {
  store: Store;
  events: EventBus;
  workspaces: Workspaces;
  sandboxes: Sandboxes;
}

/** The workspaces in which Muster may start checks by itself while the machine has no sandbox. */
export class CheckConsents {
  private readonly deps: Deps;
  private readonly given: Values<true>;

  constructor(deps: Deps) {
    this.deps = deps;
    const subject = 'the consent to checks in workspace';
    this.given = deps.store.table({ table: 'check_consents', schema: z.literal(true), subject });
  }

  isGiven(workspaceId: string): boolean {
    return this.given.get(workspaceId) === true;
  }

  async describe(workspaceId: string): Promise<CheckConsent> {
    const { workspaces, sandboxes } = this.deps;
    return { isGiven: this.isGiven(workspaces.get(workspaceId).id), sandbox: statusOf(await sandboxes.availability()) };
  }

  async isMissing(workspaceId: string): Promise<boolean> {
    const { isGiven, sandbox } = await this.describe(workspaceId);
    return !isGiven && !sandbox.isAvailable;
  }

  set(workspaceId: string, isGiven: boolean): Promise<CheckConsent> {
    const { workspaces, events } = this.deps;
    if (isGiven !== this.isGiven(workspaces.get(workspaceId).id)) {
      if (isGiven) this.given.set(workspaceId, true);
      else this.given.delete(workspaceId);
      events.publish({ type: 'check-consent', workspaceId, isGiven });
    }
    return this.describe(workspaceId);
  }
}
