import type { ReactNode } from 'react';
import type { CleanUp, DiskGroup, MeasuredItem } from '../../../shared/contract/disk/schemas';
import { bytesText } from '../../../shared/format/disk-wording';

interface Ticks {
  isTicked(cleanUp: CleanUp): boolean;
  onTick(id: string, isOn: boolean): void;
}

function Item({ item: { name, bytes, cleanUp }, isTicked, onTick }: Ticks & { item: MeasuredItem }): ReactNode {
  const line = (
    <>
      <span className="grow truncate">{name}</span>
      <span className="dim nowrap">{bytesText(bytes)}</span>
    </>
  );
  if (!cleanUp) return <li className="row disk-item">{line}</li>;
  const { id, effect, losses } = cleanUp;
  return (
    <li className="disk-item" aria-label={name}>
      <label className="row">
        <input type="checkbox" checked={isTicked(cleanUp)} onChange={({ target }) => onTick(id, target.checked)} />
        {line}
      </label>
      <p className="dim small">{effect}</p>
      {losses.length > 0 && (
        <p className={`small selectable ${isTicked(cleanUp) ? 'bad' : 'dim'}`}>Would be lost: {losses.join('; ')}</p>
      )}
    </li>
  );
}

/** One workspace's share, by kind and by item. */
export function GroupUsage({ group, ...ticks }: Ticks & { group: DiskGroup }): ReactNode {
  return (
    <section className="stack" aria-label={group.name}>
      <div className="row strong">
        <span className="grow truncate">{group.name}</span>
        {bytesText(group.bytes)}
      </div>
      {group.kinds.map(({ id, label, bytes, items }) => (
        <div key={id} className="disk-kind">
          <h3 className="row">
            <span className="grow">{label}</span>
            {items.length > 1 && bytesText(bytes)}
          </h3>
          <ul aria-label={label}>
            {items.map((item, at) => (
              <Item key={item.cleanUp?.id ?? at} item={item} {...ticks} />
            ))}
          </ul>
        </div>
      ))}
    </section>
  );
}
