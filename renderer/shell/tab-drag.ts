import type { DragEvent } from 'react';

const TAB_TYPE = 'application/x-muster-tab';

export function dragTab(agentId: string): { draggable: true; onDragStart(event: DragEvent): void } {
  return { draggable: true, onDragStart: ({ dataTransfer }) => dataTransfer.setData(TAB_TYPE, agentId) };
}

type Handlers = Record<'onDragOver' | 'onDragLeave' | 'onDrop', (event: DragEvent<HTMLElement>) => void>;

/** Makes an element take dragged tabs. While one is over it, `data-drop` names the half that it is in. */
export function takeTabs(onDrop: (agentId: string, half: 'left' | 'right') => void): Handlers {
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
      if (claim(event)) onDrop(event.dataTransfer.getData(TAB_TYPE), halfOf(event));
    },
  };
}
