import type { DragEvent } from 'react';
import type { Tab } from './layout';
import { isValidTab } from './tab-kinds';

const TAB_TYPE = 'application/x-muster-tab';

export function dragTab(tab: Tab): { draggable: true; onDragStart(event: DragEvent): void } {
  return { draggable: true, onDragStart: ({ dataTransfer }) => dataTransfer.setData(TAB_TYPE, JSON.stringify(tab)) };
}

type Handlers = Record<'onDragOver' | 'onDragLeave' | 'onDrop', (event: DragEvent<HTMLElement>) => void>;

/** Props that make an element a drop target for tabs. During a drag over it, `data-drop` names the half under the pointer. */
export function tabDropTarget(onDrop: (tab: Tab, half: 'left' | 'right') => void): Handlers {
  const halfOf = ({ currentTarget, clientX }: DragEvent<HTMLElement>): 'left' | 'right' => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clientX < left + width / 2 ? 'left' : 'right';
  };
  const claim = (event: DragEvent): boolean => {
    if (!event.dataTransfer.types.includes(TAB_TYPE)) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  return {
    onDragOver(event) {
      if (claim(event)) event.currentTarget.dataset.drop = halfOf(event);
    },
    onDragLeave: ({ currentTarget }) => delete currentTarget.dataset.drop,
    onDrop(event) {
      delete event.currentTarget.dataset.drop;
      if (!claim(event)) return;
      const tab: Tab = JSON.parse(event.dataTransfer.getData(TAB_TYPE));
      // Its agent can be removed during the drag.
      if (isValidTab(tab)) onDrop(tab, halfOf(event));
    },
  };
}
