import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<'button'> & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon size={15} aria-hidden />
    </button>
  );
}
