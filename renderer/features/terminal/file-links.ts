import type { ILink, Terminal } from '@xterm/xterm';
import { filePlaces } from '../../../shared/util/files';
import { call } from '../../shell/bridge';
import { openFile } from '../files/open';

const MAX_WRAPPED_ROWS = 4;

/** The whole wrapped line that a row belongs to, and the cell of each of its characters. */
function lineAround(
  { buffer: { active }, cols }: Terminal,
  row: number,
): { text: string; cells: { x: number; y: number }[] } {
  let first = row;
  while (first > row - MAX_WRAPPED_ROWS && active.getLine(first)?.isWrapped) first--;
  let text = '';
  const cells: { x: number; y: number }[] = [];
  for (let y = first; y <= row || (y < row + MAX_WRAPPED_ROWS && active.getLine(y)?.isWrapped); y++)
    for (let x = 0; x < cols; x++) {
      const cell = active.getLine(y)?.getCell(x);
      if (cell?.getWidth()) text += cell.getChars() || ' ';
      while (cells.length < text.length) cells.push({ x: x + 1, y: y + 1 });
    }
  return { text, cells };
}

/** A `file:line` under the pointer is a link if the agent's folder has that file. */
export function linkFiles(xterm: Terminal, agent: () => string): void {
  const linksIn = async (row: number): Promise<ILink[]> => {
    const { text, cells } = lineAround(xterm, row);
    const links = filePlaces(text).map(async (place) => {
      const { path } = await call('file.find', { agent: agent(), path: place.path });
      const [start, end] = [cells[place.start], cells[place.end - 1]];
      return path && start && end
        ? { range: { start, end }, text: path, activate: () => openFile(path, place.line) }
        : [];
    });
    return (await Promise.all(links)).flat();
  };
  xterm.registerLinkProvider({
    provideLinks: (number, give) => void linksIn(number - 1).then(give, () => give(undefined)),
  });
}
