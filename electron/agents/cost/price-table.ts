// The prices that come with Muster. Nothing here uses the network.
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import type { ModelPrice } from '@pydantic/genai-prices';
import { lookUp } from '../../providers/kit/look-up';
import type { Rates } from './rates';

type Library = typeof import('./price-library');

/** Models that the library does not have yet, at the list prices that Claude Code 2.1.358 reports for them. */
const NEWER_MODELS: Record<string, Rates> = {
  'claude-fable-5-2': { input: 8, output: 40, cacheRead: 0.2, cacheWrite: 10, cacheWriteHour: 16 },
  'claude-opus-5-6': { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5, cacheWriteHour: 8 },
  'claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5, cacheWriteHour: 4 },
};

const BEDROCK_ID = /^(\w+\.)?anthropic\./;

let library: Library | undefined;

/** Loading takes about 60 ms, so it waits for the first price. That is needed inside a transaction, which cannot await. */
function findPrices(model: string, at: number, providerId?: string): ModelPrice | undefined {
  library ??= createRequire(import.meta.url)(`./price-library${extname(import.meta.url)}`) as Library;
  return library.calcPrice({}, model, { providerId, timestamp: new Date(at) })?.model_price;
}

function pricesOf(name: string, at: number): ModelPrice | undefined {
  const [provider, ...path] = name.split('/');
  const model = path.at(-1) ?? name;
  const ofProvider = path.length > 0 ? findPrices(path.join('/'), at, provider) : undefined;
  if (ofProvider) return ofProvider;
  if (BEDROCK_ID.test(model)) return findPrices(model, at, 'aws');
  // A tag, as in deepseek-r1:8b, marks a local or free copy, to which the vendor's price does not apply.
  return model.includes(':') ? undefined : findPrices(model, at);
}

/** `requestInput` is the size of the request, by which some models choose a tier. */
export function tableRates(model: string, at: number, requestInput = 0): Rates | undefined {
  const name = model.replace(/\[.*\]$|@\d+$/, '');
  const prices = pricesOf(name, at);
  if (!prices) return lookUp(NEWER_MODELS, name.split('/').at(-1));
  const rate = (key: string): number | undefined => {
    const price = prices[key];
    if (typeof price !== 'object') return price;
    return (
      price.tiers.toSorted((a, b) => b.start - a.start).find(({ start }) => requestInput > start)?.price ?? price.base
    );
  };
  const [input, output] = [rate('input_mtok'), rate('output_mtok')];
  if (input === undefined || output === undefined) return undefined;
  return {
    input,
    output,
    cacheRead: rate('cache_read_mtok'),
    cacheWrite: rate('cache_write_mtok'),
    cacheWriteHour: rate('cache_write_1h_mtok'),
  };
}
