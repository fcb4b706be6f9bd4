import { type ReactNode, useState } from 'react';
import { MAX_PRICE_USD, PRICE_RULE } from '../../../shared/contract/accounts/constants';
import type { Price } from '../../../shared/contract/accounts/schemas';
import { errorData } from '../../../shared/contract/errors';
import { call } from '../../shell/bridge';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { CodeField } from '../../ui/field';

const LABELS: Record<keyof Price, string> = {
  input: 'Input',
  output: 'Output',
  cacheRead: 'Cache read',
  cacheWrite: 'Cache write',
};
const RATES = Object.keys(LABELS) as (keyof Price)[];

const isOptional = (rate: keyof Price): boolean => rate === 'cacheRead' || rate === 'cacheWrite';
const isAmount = (text: string): boolean => /^\d*\.?\d+$/.test(text) && Number(text) <= MAX_PRICE_USD;

interface Props {
  /** Absent for a model that the user has yet to name. */
  model?: string;
  before?: Price;
  onClose(): void;
}

export function PriceForm({ model, before, onClose }: Props): ReactNode {
  const [typed, change, clear] = useUnsent(`price:${model ?? ''}`, () => ({
    ...(Object.fromEntries(RATES.map((rate) => [rate, String(before?.[rate] ?? '')])) as Record<keyof Price, string>),
    name: model ?? '',
  }));
  const [error, setError] = useState<string>();
  const given = (rate: keyof Price): string => typed[rate].trim().replace(/^\$/, '');
  const close = (): void => {
    clear();
    onClose();
  };
  const save = async (): Promise<void> => {
    if (!typed.name.trim()) return setError("Enter the model's name, as Usage shows it.");
    const rates = RATES.filter((rate) => given(rate) || !isOptional(rate));
    const bad = rates.find((rate) => !isAmount(given(rate)));
    if (bad) return setError(`${LABELS[bad]} ${PRICE_RULE}.`);
    const price = Object.fromEntries(rates.map((rate) => [rate, Number(given(rate))])) as Price;
    await call('price.set', { ...price, model: typed.name }).then(close, (cause) => setError(errorData(cause).message));
  };
  return (
    <fieldset className="card" aria-label={model ? `Price of ${model}` : 'New price'}>
      {model ? (
        <p className="strong truncate">{model}</p>
      ) : (
        <CodeField label="Model" value={typed.name} onChange={(name) => change({ name })} />
      )}
      <div className="row">
        {RATES.map((rate) => (
          <CodeField
            key={rate}
            label={LABELS[rate]}
            placeholder={isOptional(rate) ? 'As input' : ''}
            value={typed[rate]}
            onChange={(value) => change({ [rate]: value })}
          />
        ))}
      </div>
      <ErrorText text={error} />
      <div className="row">
        <span className="grow dim small">US dollars per million tokens. Earlier turns are priced too.</span>
        <Button run={close}>Cancel</Button>
        <Button variant="button primary" run={save}>
          Save the price
        </Button>
      </div>
    </fieldset>
  );
}
