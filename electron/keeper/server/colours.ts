import type { Terminal } from '@xterm/headless';
import type { TerminalTheme } from '../../../shared/contract/agents/terminal';

/** The colours reported to programs until a window has sent its real theme. */
export const DEFAULT_THEME: TerminalTheme = {
  foreground: '#e4e7ec',
  background: '#111317',
  cursor: '#e4e7ec',
  ansi: '000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff'
    .split(' ')
    .map((hex) => `#${hex}`),
};

const DYNAMIC_COLOURS = ['foreground', 'background', 'cursor'] as const;

function paletteColour(theme: TerminalTheme, index: number): string {
  const cube = (step: number): number => (step % 6 === 0 ? 0 : 55 + (step % 6) * 40);
  const levels = [36, 6, 1].map((place) =>
    index < 232 ? cube(Math.floor((index - 16) / place)) : 8 + (index - 232) * 10,
  );
  return theme.ansi[index] ?? `#${levels.map((level) => level.toString(16).padStart(2, '0')).join('')}`;
}

/** A headless xterm ignores OSC 4, 10, 11 and 12, and a program that asks would wait. */
export function answerColourQueries(
  terminal: Terminal,
  theme: () => TerminalTheme,
  reply: (data: string) => void,
): void {
  const report = (subject: string, hex: string): void =>
    reply(`\x1b]${subject};rgb:${hex.replace(/#(..)(..)(..)/, '$1$1/$2$2/$3$3')}\x1b\\`);

  terminal.parser.registerOscHandler(4, (data) => {
    for (const [, index] of data.matchAll(/(\d+);\?/g)) {
      if (Number(index) < 256) report(`4;${index}`, paletteColour(theme(), Number(index)));
    }
    return true;
  });
  for (const first of DYNAMIC_COLOURS.keys()) {
    terminal.parser.registerOscHandler(10 + first, (data) => {
      // Each further field is about the next colour.
      for (const [offset, field] of data.split(';').entries()) {
        const name = DYNAMIC_COLOURS[first + offset];
        if (name && field === '?') report(String(10 + first + offset), theme()[name]);
      }
      return true;
    });
  }
}
