// The prices that the user sets for models.
import * as contract from '../../../shared/contract/accounts/commands';
import type { Price } from '../../../shared/contract/accounts/schemas';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import { costOf } from '../../agents/cost/charges';
import type { Dispatcher } from '../../core/dispatcher';
import type { Store } from '../../store/store';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
}

export function registerPrices({ store, agents, commands }: Deps): void {
  const { db, prices, usage } = store;
  const change = (model: string, price: Price | undefined): void =>
    db.transaction(() => {
      if (price) prices.set(model, price);
      else prices.delete(model);
      usage.reprice(model, (charge) => costOf(charge, price));
      for (const agent of agents.all()) agent.reprice(model);
    });

  agents.addHooks({
    // Prices may have changed while it was archived.
    onAdded(agent, origin) {
      if (origin === 'restore') agent.reprice();
    },
  });
  commands.handle(contract.listPrices, () => [
    ...usage.unpricedModels().map((model) => ({ model })),
    ...prices.entries().map(([model, price]) => ({ model, price })),
  ]);
  commands.handle(contract.setPrice, ({ model, ...price }) => {
    change(model, price);
    return { model, price };
  });
  commands.handle(contract.removePrice, ({ model }) => {
    if (!prices.has(model)) throw new MusterError('not-found', `You have set no price for ${model}.`);
    change(model, undefined);
    return null;
  });
}
