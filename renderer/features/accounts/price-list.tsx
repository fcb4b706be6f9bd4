import { type ReactNode, useState } from 'react';
import { describePrice } from '../../../shared/format/cost-wording';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { useLoaded } from '../../ui/use-loaded';
import { PriceForm } from './price-form';

interface Props {
  /** The list is loaded again when this changes. */
  stamp: string;
  onChanged(): void;
}

/** The models that have no price, and those whose price the user has set. */
export function PriceList({ stamp, onChanged }: Props): ReactNode {
  const { value: prices, error } = useLoaded(stamp, () => call('price.list', {}));
  const [editing, setEditing] = useState<{ model?: string }>();
  const closeForm = (): void => {
    setEditing(undefined);
    onChanged();
  };
  return (
    <section className="stack" aria-label="Prices">
      <div className="row">
        <h3 className="grow">Prices</h3>
        <Button run={() => setEditing({})}>Add a price</Button>
      </div>
      <p className="dim small">
        "About" marks an estimate from list prices, or from yours. A subscription is not billed by the token.
      </p>
      <ul className="stack">
        {prices?.map(({ model, price }) => (
          <li key={model}>
            {editing?.model === model ? (
              <PriceForm model={model} before={price} onClose={closeForm} />
            ) : (
              <div className="row">
                <span className="strong truncate" title={model}>
                  {model}
                </span>
                <span className="grow dim small">
                  {price ? `Per million tokens: ${describePrice(price)}` : 'Price unknown'}
                </span>
                <Button run={() => setEditing({ model })}>{price ? 'Change' : 'Set price'}</Button>
                {price && <Button run={() => call('price.remove', { model }).then(onChanged)}>Remove</Button>}
              </div>
            )}
          </li>
        ))}
      </ul>
      {editing && editing.model === undefined && <PriceForm onClose={closeForm} />}
      <ErrorText text={error} />
    </section>
  );
}
