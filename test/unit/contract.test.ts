import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parseSync } from '@swc/core';
import { expect, test } from 'vitest';
import { inFamilies } from '../../shared/contract/agents/family.ts';
import { checkout } from '../rig/rig.ts';
import { declaredCommands } from './declarations.ts';

function runtimeImports(file) {
  const { body } = parseSync(readFileSync(file, 'utf8'), { syntax: 'typescript', tsx: file.endsWith('x') });
  return body.flatMap(({ source, typeOnly }) => (source && !typeOnly ? source.value : []));
}

/** Each chain of imports by which these files load zod. */
function chainsToZod(pattern) {
  const chains = new Map(globSync(join(checkout, pattern)).map((file) => [file, relative(checkout, file)]));
  const found = [];
  for (const [file, chain] of chains) {
    for (const specifier of runtimeImports(file)) {
      if (specifier === 'zod') found.push(chain);
      const imported = `${join(dirname(file), specifier)}.ts`;
      if (existsSync(imported) && !chains.has(imported)) chains.set(imported, `${chain} → ${specifier}`);
    }
  }
  return found;
}

test('the window and the command start without loading zod', () => {
  expect(chainsToZod('renderer/**/*.{ts,tsx}')).toEqual([]);
  expect(chainsToZod('electron/cli/main.ts')).toEqual([]);
  expect(chainsToZod('electron/host/main.ts')).not.toEqual([]);
});

test('each agent is followed by its children, and one whose parent is gone is at the top', () => {
  const agents = [['grandchild', 'child'], ['lead'], ['orphan', 'gone'], ['child', 'lead'], ['second', 'lead']];
  const ordered = inFamilies(agents.map(([name, parent]) => ({ name, parent })));
  expect(ordered.map(({ agent, depth }) => `${depth} ${agent.name}`)).toEqual([
    '0 lead',
    '1 child',
    '2 grandchild',
    '1 second',
    '0 orphan',
  ]);
});

test('no two commands have one name', () => {
  const names = declaredCommands.map(({ name }) => name);
  expect(names).toEqual([...new Set(names)]);
});
