import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Journal } from '../../electron/keeper/server/journal';
import { scratchFolder } from './scratch';

const line = (text) => ({ type: 'line', stream: 'stdout', text });

it('gives a host every record once and in order, however hosts come, go and acknowledge', () => {
  const folder = scratchFolder();
  const steps = fc.array(fc.constantFrom('append', 'append', 'append', 'connect', 'leave', 'acknowledge'), {
    maxLength: 80,
  });
  fc.assert(
    fc.property(steps, (plan) => {
      const journal = new Journal(join(folder, 'spill'), { memoryChars: 200, spillChars: 1e9 });
      const heard = [];
      let count = 0;
      const actions = {
        append: () => journal.append(line(String(++count))),
        connect: () => journal.follow(heard.length, (record) => heard.push(record.text)),
        leave: () => journal.unfollow(),
        acknowledge: () => journal.acknowledge(heard.length),
      };
      for (const step of [...plan, 'connect', 'acknowledge']) actions[step]();
      expect(heard).toEqual(Array.from({ length: count }, (_, index) => String(index + 1)));
      expect(readdirSync(folder)).toEqual([]);
    }),
    { seed: 11, numRuns: 300 },
  );
});

it('records one gap when it is full, keeps the exit, and takes records again once it is read', () => {
  const journal = new Journal(join(scratchFolder(), 'spill'), { memoryChars: 200, spillChars: 600 });
  for (let index = 0; index < 100; index++) journal.append(line('x'));
  journal.append({ type: 'exit', code: 0 });
  const heard = [];
  journal.follow(0, (record) => heard.push(record));
  expect(heard.map(({ type }) => type).join(' ')).toMatch(/^(line ){6,20}gap exit$/);

  journal.acknowledge(heard.at(-1).n);
  journal.append(line('again'));
  expect(heard.at(-1).text).toBe('again');
});
