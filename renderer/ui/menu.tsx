// Buttons and areas only ask for a menu. One `OpenMenu` draws it, since a menu for each row made a long roster slow.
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

export interface MenuItem {
  label: string;
  shortcut?: string;
  isChosen?: boolean;
  run(): void;
}

export interface WantedMenu {
  items: MenuItem[];
  /** What it stands beside. */
  anchor: DOMRect;
  /** What gets the keyboard back. */
  opener: Element | null;
  /** The id of its button, if it has one. */
  button?: string;
}

const useMenu = create<{ wanted?: WantedMenu; Popup?: ComponentType<WantedMenu & { onClose(): void }> }>(() => ({}));

export async function loadMenus(): Promise<void> {
  useMenu.setState({ Popup: (await import('./menu-popup')).MenuPopup });
}

export function OpenMenu(): ReactNode {
  const { wanted, Popup } = useMenu();
  const close = (): void => useMenu.setState((now) => (now.wanted === wanted ? { wanted: undefined } : now));
  return wanted && Popup && <Popup key={JSON.stringify(wanted.anchor)} {...wanted} onClose={close} />;
}

export function RightClickMenu({
  items,
  children,
}: {
  items: MenuItem[];
  children: ReactElement<HTMLAttributes<HTMLElement>>;
}): ReactNode {
  const onContextMenu = (event: MouseEvent): void => {
    event.preventDefault();
    useMenu.setState({
      wanted: { items, anchor: new DOMRect(event.clientX, event.clientY), opener: document.activeElement },
    });
  };
  return cloneElement(children, { onContextMenu });
}

/** With `text` it reads as the present choice, and without it is an icon. */
export function MenuButton({
  label,
  text,
  icon = Ellipsis,
  items,
}: {
  label: string;
  text?: string;
  icon?: LucideIcon;
  items: MenuItem[];
}): ReactNode {
  const id = useId();
  const isOpen = useMenu(({ wanted }) => wanted?.button === id);
  const trigger = {
    id,
    'aria-haspopup': 'menu',
    'aria-expanded': isOpen,
    onClick: ({ currentTarget: opener }: MouseEvent) =>
      useMenu.setState({
        wanted: isOpen ? undefined : { items, anchor: opener.getBoundingClientRect(), opener, button: id },
      }),
  } as const;
  return text === undefined ? (
    <IconButton icon={icon} label={label} {...trigger} />
  ) : (
    <button type="button" className="text-button cut" aria-label={`${label}: ${text}`} title={label} {...trigger}>
      {text}
    </button>
  );
}
