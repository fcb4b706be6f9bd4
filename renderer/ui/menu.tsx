// Buttons and rows only request a menu, and a single `OpenMenu` renders it. A menu for each row makes a long roster slow.

import './menu.css';
import { Ellipsis, type LucideIcon } from 'lucide-react';
import {
  type ComponentType,
  cloneElement,
  type HTMLAttributes,
  type MouseEvent,
  type ReactElement,
  type ReactNode,
  useId,
} from 'react';
import { create } from 'zustand';
import { IconButton } from './icon-button';
import type { MenuItem, MenuRequest } from './menu-types';

/** A function is called when the menu opens, which saves a long list from building a menu for each row. */
type Items = MenuItem[] | (() => MenuItem[]);

const resolve = (items: Items): MenuItem[] => (typeof items === 'function' ? items() : items);

const useMenu = create<{ request?: MenuRequest; Popup?: ComponentType<MenuRequest & { onClose(): void }> }>(() => ({}));

export async function loadMenus(): Promise<void> {
  useMenu.setState({ Popup: (await import('./menu-popup')).MenuPopup });
}

export function OpenMenu(): ReactNode {
  const { request, Popup } = useMenu();
  const close = (): void => useMenu.setState((now) => (now.request === request ? { request: undefined } : now));
  return request && Popup && <Popup key={JSON.stringify(request.anchor)} {...request} onClose={close} />;
}

export function RightClickMenu({
  items,
  children,
}: {
  items: Items;
  children: ReactElement<HTMLAttributes<HTMLElement>>;
}): ReactNode {
  const onContextMenu = (event: MouseEvent): void => {
    event.preventDefault();
    useMenu.setState({
      request: {
        items: resolve(items),
        anchor: new DOMRect(event.clientX, event.clientY),
        opener: document.activeElement,
      },
    });
  };
  return cloneElement(children, { onContextMenu });
}

/** A button that opens a menu. It shows `text` as the current choice, or else an icon. */
export function MenuButton({
  label,
  text,
  icon = Ellipsis,
  items,
}: {
  label: string;
  text?: string;
  icon?: LucideIcon;
  items: Items;
}): ReactNode {
  const id = useId();
  const isOpen = useMenu(({ request }) => request?.button === id);
  const trigger = {
    id,
    'aria-haspopup': 'menu',
    'aria-expanded': isOpen,
    onClick: ({ currentTarget: opener }: MouseEvent) =>
      useMenu.setState({
        request: isOpen
          ? undefined
          : { items: resolve(items), anchor: opener.getBoundingClientRect(), opener, button: id },
      }),
  } as const;
  return text === undefined ? (
    <IconButton icon={icon} label={label} {...trigger} />
  ) : (
    <button type="button" className="text-button truncate" aria-label={`${label}: ${text}`} title={label} {...trigger}>
      {text}
    </button>
  );
}
