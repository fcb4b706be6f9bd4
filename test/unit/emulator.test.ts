import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { answerColourQueries, DEFAULT_THEME } from '../../electron/keeper/server/colours';
import { Emulator } from '../../electron/keeper/server/emulator';
import { Viewer } from '../../electron/keeper/server/viewer';

function emulatorOf(...writes) {
  const emulator = new Emulator({ cols: 20, rows: 5 });
  for (const data of writes) emulator.write(data);
  return emulator;
}

describe('an emulator', () => {
  it('can be replayed from any point of the output, also from inside an escape sequence', () => {
    const output =
      'one\r\n\x1b[38;2;1;2;3m二 two\x1b[0m\r\n\x1b]0;title\x07three\x1b[2;4Hx\x1b[5;1Hlast\r\nmore\r\n\x1b[1mend';
    for (let cut = 0; cut <= output.length; cut++) {
      const replay = emulatorOf(emulatorOf(output.slice(0, cut)).snapshot(), output.slice(cut));
      expect(replay.snapshot(), `cut at ${cut}`).toBe(emulatorOf(output).snapshot());
    }
  });

  it('fills every cell as xterm alone does', async () => {
    const text = ['a', 'word ', 'x'.repeat(19), '二', '二三四', 'é', '\u0301', '😀', '\x7f', '\t', '\b', '\r', '\r\n'];
    const moves = ['\x1b[H', '\x1b[2G', '\x1b[20G', '\x1b[D', '\x1b[A', '\x1b[2b', '\x1b[P', '\x1b[@', '\x1b[X'];
    const modes = ['\x1b(0', '\x1b(B', '\x1b[4h', '\x1b[4l', '\x1b[?7l', '\x1b[?7h', '\x1b[?1049h', '\x1b[?1049l'];
    const styles = ['\x1b[1;31;44m', '\x1b[4:3m', '\x1b[m', '\x1b]8;;https://example.com\x07', '\x1b]8;;\x07'];
    const stateOf = ({ buffer: { active }, markers }) => ({
      cursor: [active.cursorX, active.cursorY],
      linkedLines: markers.map(({ line }) => line),
      lines: Array.from({ length: active.length }, (_, y) =>
        Array.from({ length: 20 }, (_, x) => active.getLine(y).getCell(x))
          .map((cell) => [cell.getChars(), cell.getWidth(), cell.fg, cell.bg].join())
          .join(' '),
      ),
    });
    const piece = fc.constantFrom(...text, ...text, ...moves, ...modes, ...styles);
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 60, size: 'max' }), async (pieces) => {
      const alone = new Terminal({ cols: 20, rows: 5, allowProposedApi: true, logLevel: 'off' });
      alone.loadAddon(new Unicode11Addon());
      alone.unicode.activeVersion = '11';
      await new Promise((resolve) => alone.write(pieces.join(''), resolve));
      expect(stateOf(emulatorOf(pieces.join('')).terminal)).toEqual(stateOf(alone));
    });
    await fc.assert(property, { seed: 5, numRuns: 1000 });
  });

  it('keeps the modes that the serializer leaves out', () => {
    const replay = emulatorOf(
      emulatorOf('\x1b[?1049h\x1b[?1002h\x1b[?1006h\x1b[?25l\x1b[5 q\x1b[2;4r\x1b[3;7H').snapshot(),
    );
    expect(replay.snapshot()).toContain('\x1b[?1006h\x1b[?25l\x1b[5 q\x1b[2;4r\x1b[3;7H');
    expect([replay.terminal.buffer.active.type, replay.terminal.modes.mouseTrackingMode]).toEqual([
      'alternate',
      'drag',
    ]);
  });

  it('gives text with wrapped lines joined, and history on request', () => {
    const long = 'a long line that does not fit in twenty columns';
    const emulator = emulatorOf(`1\r\n2\r\n3\r\n4\r\n${long}\r\n$ `);
    expect([emulator.text(false), emulator.text(true)]).toEqual([`4\n${long}\n$`, `1\n2\n3\n4\n${long}\n$`]);
  });

  it('shows the same with its old lines parked, whatever comes before and after', () => {
    const pieces = [
      'word ',
      '\r\n',
      '\r\n',
      '\x1b[31m',
      '\x1b[1;44m',
      '\x1b[0m',
      '二',
      'x'.repeat(45),
      '\x1b[3C',
      '\x1b[2;4r',
      '\x1b[r\x1b[5H',
      '\x1b7',
      '\x1b8',
    ];
    const burst = fc.tuple(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), fc.integer({ min: 1, max: 200 }));
    const step = fc.oneof(
      { weight: 8, arbitrary: burst.map(([parts, times]) => `${parts.join('')}\r\n`.repeat(times)) },
      fc.constantFrom('\x1b[3J', '\x1bc'),
    );
    let parked = 0;
    const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
      const [whole, parking] = [emulatorOf(), emulatorOf()];
      for (const data of steps) {
        for (const emulator of [whole, parking]) emulator.write(data);
        while (parking.parkSome()) parked++;
      }
      const shown = (emulator) => emulatorOf(emulator.snapshot()).text(true).replace(/\s+/g, ' ');
      expect([parking.text(true), parking.snapshot(0), shown(parking)]).toEqual([
        whole.text(true),
        whole.snapshot(0),
        shown(whole),
      ]);
    });
    fc.assert(property, { seed: 4, numRuns: 60 });
    expect(parked).toBeGreaterThan(100);
  });

  it('keeps the colours of parked lines, and only as many as a scrollback holds', () => {
    const emulator = emulatorOf();
    for (let line = 1; line <= 12_000; line++) {
      emulator.write(`\x1b[32m${line}\x1b[0m\r\n`);
      emulator.parkSome();
    }
    expect([emulator.terminal.buffer.normal.length < 400, Number.parseInt(emulator.text(true), 10)]).toEqual([
      true,
      1901,
    ]);
    expect(emulatorOf(emulator.snapshot()).terminal.buffer.normal.getLine(0).getCell(0).getFgColor()).toBe(2);
  });

  it('tells a faint placeholder from typed text', () => {
    const { lines, solidLines } = emulatorOf('> \x1b[2mTry this\x1b[0m\r\n> typed').screenLines();
    expect([lines[0], solidLines[0], solidLines[1]]).toEqual(['> Try this', '>', '> typed']);
  });

  it('answers colour queries from the theme', () => {
    const emulator = emulatorOf();
    const replies = [];
    answerColourQueries(
      emulator.terminal,
      () => DEFAULT_THEME,
      (reply) => replies.push(reply.slice(2, -2)),
    );
    emulator.write('\x1b]11;?\x07\x1b]4;1;?;196;?;255;?\x07\x1b]10;#ffffff\x07');
    expect(replies).toEqual([
      '11;rgb:1111/1313/1717',
      '4;1;rgb:cdcd/0000/0000',
      '4;196;rgb:ffff/0000/0000',
      '4;255;rgb:eeee/eeee/eeee',
    ]);
  });
});

describe('a view', () => {
  afterEach(() => vi.useRealTimers());

  it('is sent a bounded amount while it lags, and has everything once it catches up', () => {
    vi.useFakeTimers();
    const steps = fc.array(fc.oneof(fc.integer({ min: 1, max: 150_000 }), fc.constantFrom('parse', 'wait')), {
      maxLength: 30,
    });
    fc.assert(
      fc.property(steps, (plan) => {
        let written = 0;
        let shown = 0;
        const inFlight = [];
        // A snapshot says how much output it stands for; the screen alone stands for none.
        const source = {
          snapshot: (scrollback) => ({ cols: 2, rows: 1, data: scrollback === 0 ? '0' : String(written) }),
        };
        const view = new Viewer(source, (output) => inFlight.push(output));
        const parse = () => {
          for (const { type, data } of inFlight.splice(0)) {
            shown = type === 'snapshot' ? Number(data) : shown + data.length;
            view.acknowledge(data.length);
          }
        };
        for (const step of [...plan, 'parse', 'wait', 'parse', 'wait', 'parse']) {
          if (step === 'parse') parse();
          else if (step === 'wait') vi.runAllTimers();
          else {
            written += step;
            view.output('x'.repeat(step));
          }
          expect(inFlight.reduce((sum, { data }) => sum + data.length, 0)).toBeLessThan(410_000);
        }
        expect(shown).toBe(written);
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});
