import { type Command, InvalidArgumentError } from 'commander';
import { MAX_PRICE_USD, PRICE_RULE } from '../../shared/contract/accounts/constants';
import type { ModelPrice, Price } from '../../shared/contract/accounts/schemas';
import { describePrice } from '../../shared/format/cost-wording';
import { call } from './connection';
import { table } from './format';
import { print } from './output';

function dollars(value: string): number {
  if (!/^\d*\.?\d+$/.test(value) || Number(value) > MAX_PRICE_USD) throw new InvalidArgumentError(`It ${PRICE_RULE}.`);
  return Number(value);
}

function pricesText(prices: ModelPrice[]): string {
  const rows = prices.map(({ model, price }) => [model, price ? describePrice(price) : 'unknown']);
  return rows.length > 0
    ? table([['MODEL', 'PER MILLION TOKENS'], ...rows])
    : 'You have set no price, and no model lacks one.';
}

export function addPriceCommands(program: Command): void {
  const prices = program.command('price').description('the prices from which Muster estimates a cost');
  prices
    .command('ls', { isDefault: true })
    .description('list the prices that you have set, and the models that have none')
    .action(async () => print(await call('price.list', {}), pricesText));
  prices
    .command('set <model>')
    .description("set a model's price in US dollars per million tokens, for earlier turns too")
    .requiredOption('--input <usd>', 'for input that is not cached', dollars)
    .requiredOption('--output <usd>', 'for output', dollars)
    .option('--cache-read <usd>', 'for input that is read from the cache; the default is that of --input', dollars)
    .option('--cache-write <usd>', 'for input that is written to the cache; the default is that of --input', dollars)
    .action(async (model: string, price: Price) =>
      print(
        await call('price.set', { ...price, model }),
        () => `${model}, per million tokens: ${describePrice(price)}.`,
      ),
    );
  prices
    .command('rm <model>')
    .description('remove the price that you set, so that the bundled one applies if there is one')
    .action(async (model: string) => {
      await call('price.remove', { model });
      print({ model }, () => `Removed your price for ${model}.`);
    });
}
