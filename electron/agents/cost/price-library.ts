// A script of its own, so that price-table.ts can load it at the first use without waiting.
export { calcPrice } from '@pydantic/genai-prices';
