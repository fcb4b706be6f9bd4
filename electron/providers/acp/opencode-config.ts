import { readFile, writeFile } from 'node:fs/promises';
import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { MusterError } from '../../../shared/contract/errors';

/** One of OpenCode's configuration files. Users write these, so an edit keeps their comments. */
export interface Config {
  path: string;
  text: string;
  root: Node | undefined;
}

export async function readConfig(path: string): Promise<Config> {
  const text = new TextDecoder().decode(await readFile(path));
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { path, text, root };
  const line = text.slice(0, first.offset).split('\n').length;
  throw new MusterError('invalid', `${path}:${line} is not valid JSON (${printParseErrorCode(first.error)}).`);
}

export function serverIn({ root }: Config, name: string): Node | undefined {
  return root && findNodeAtLocation(root, ['mcp', name])?.parent;
}

export function addServerTo({ path, text }: Config, name: string, server: string[] | URL): Promise<void> {
  const entry = server instanceof URL ? { type: 'remote', url: server.href } : { type: 'local', command: server };
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  return writeFile(path, applyEdits(text, modify(text, ['mcp', name], entry, { formattingOptions })));
}

/** The library's own removal takes the neighbours' comments along, and can leave a lone comma. */
export function removeServerFrom({ path, text }: Config, entry: Node): Promise<void> {
  const siblings = entry.parent?.children ?? [];
  const commaAfter = (node: Node | undefined): number | undefined => {
    if (!node) return undefined;
    const scanner = createScanner(text, true);
    scanner.setPosition(node.offset + node.length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const comma = commaAfter(entry) ?? commaAfter(siblings[siblings.indexOf(entry) - 1]);
  const cuts = [entry, ...(comma === undefined ? [] : [{ offset: comma, length: 1 }])];
  const edits = cuts.map(({ offset, length }) => ({ offset, length, content: '' }));
  return writeFile(path, applyEdits(text, edits));
}
