/** `@name`, in any letter case, with nothing joined to either end but a full stop. `@name@host` is another name. */
export function mentions(text: string, name: string): boolean {
  const escaped = name.normalize().replaceAll('.', '\\.');
  return new RegExp(`(?<![\\p{L}\\p{N}_])@${escaped}(?![.@]?[\\p{L}\\p{M}\\p{N}_-])`, 'iu').test(text.normalize());
}
