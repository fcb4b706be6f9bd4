/** Whether the value is the pieces in order, with any text between them. */
export function fits([first = '', ...others]: string[], value: string): boolean {
  const last = others.pop();
  if (last === undefined) return value === first;
  let at = first.length;
  for (const piece of others) {
    const found = value.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return value.startsWith(first) && value.endsWith(last) && at + last.length <= value.length;
}

/** One name of a glob as pieces for `fits`. Each wildcard counts as a `*`, so they fit all that any shell would match. */
export const piecesOfGlob = (name: string): string[] => name.split(/\[.*\]|\{.*\}|[*?]/s);
