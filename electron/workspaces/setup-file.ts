import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { MusterError } from '../../shared/contract/errors';
import { SCRIPTS } from '../../shared/contract/jobs/constants';
import type { SetupFile, SetupLines } from '../../shared/contract/worktrees/schemas';
import { allowanceLines, copyPatterns, setupLines } from '../../shared/format/setup-lines';
import { omitUndefined } from '../../shared/util/objects';
import { fields, parseYaml, readTextFile } from '../platform/yaml';
import { sandboxKey, withoutBareWildcards } from './sandbox-key';

const lines = z.union([z.string(), z.array(z.string())], 'must be a text or a list of texts').transform((value) =>
  [value]
    .flat()
    .map((line) => line.trim())
    .filter(Boolean),
);
/** Each command of a list runs only if the one before it passed. */
const command = lines
  .transform((all) => (all.length > 1 ? all.map((one) => `{ ${one}\n}`).join(' && ') : all[0]))
  .optional();
const staysInside = (path: string): boolean => !isAbsolute(path) && !/(^|[/{,])(\.\.|~)([/},]|$)/.test(path);

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const MAX_TIMEOUT_MS = 24 * 3_600_000;
/** A number alone is minutes. */
const duration = z
  .string()
  .transform((text) => {
    const [, amount, unit = 'm'] =
      /^(\d*\.?\d+) *(?:(s|m|h)(?:ec(?:ond)?s?|in(?:ute)?s?|ours?|rs?)?)?$/i.exec(text.trim()) ?? [];
    return Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0) || 0;
  })
  .refine((ms) => ms >= 1000 && ms <= MAX_TIMEOUT_MS, 'must be a time from 1s to 24h, such as 45m');

const SANDBOX_BLOCK = /^sandbox *:.*(\n([ \t#].*)?)*/im;

const fileSchema = fields({
  copy: lines.refine((paths) => paths.every(staysInside), 'must name files inside the workspace').default([]),
  ...(Object.fromEntries(SCRIPTS.map((script) => [script, command])) as Record<
    (typeof SCRIPTS)[number],
    typeof command
  >),
  timeout: duration.optional(),
  sandbox: sandboxKey,
}).transform(({ timeout, ...file }): SetupFile => ({ ...file, ...(timeout && { timeoutMs: timeout }) }));

export function setupPath(workspace: string): string {
  const [usual, other] = ['yml', 'yaml'].map((ending) => join(workspace, '.muster', `workspace.${ending}`)) as [
    string,
    string,
  ];
  return !existsSync(usual) && existsSync(other) ? other : usual;
}

export async function readSetupFile(workspace: string): Promise<SetupFile | undefined> {
  const path = setupPath(workspace);
  return existsSync(path)
    ? parseYaml(fileSchema, (await readTextFile(path)).replace(SANDBOX_BLOCK, withoutBareWildcards), path)
    : undefined;
}

/** Empty where there is nothing to confirm. */
export function digestOf(file: SetupFile | undefined): string {
  const commands = SCRIPTS.map((script) => file?.[script] ?? '');
  const allowed = allowanceLines(file?.sandbox);
  if (!file?.copy.length && !commands.some(Boolean) && allowed.length === 0) return '';
  return createHash('sha256')
    .update(JSON.stringify([file?.copy, commands, ...allowed]))
    .digest('hex');
}

function parseSandboxLine(typed: string): Promise<SetupFile['sandbox']> {
  return parseYaml(sandboxKey, withoutBareWildcards(typed.replace(/\r\n?/g, '\n')), 'sandbox');
}

/** What the user typed, by the rules of the file. An error names the line. */
export async function parseSetupLines({ copy = '', sandbox = '', ...rest }: SetupLines): Promise<SetupFile> {
  const typed = Object.entries(rest).map(([name, text]) => [name, text.replace(/\r\n?/g, '\n').trim()]);
  const { data, error } = fileSchema.safeParse({ ...Object.fromEntries(typed), copy: copyPatterns(copy) });
  if (data) return omitUndefined({ ...data, sandbox: await parseSandboxLine(sandbox) });
  const [issue] = error.issues;
  throw new MusterError('invalid', `The ${issue?.path.join('.')} line ${issue?.message}.`);
}

/** The text of a file that reads back as `file`. */
export async function setupFileText(file: SetupFile): Promise<string> {
  const { Document, parseDocument } = await import('yaml');
  const document = new Document({}, { schema: 'failsafe' });
  const { sandbox, ...lines } = setupLines(file);
  for (const [name, text] of Object.entries(lines))
    if (text) document.set(name, name === 'copy' ? document.createNode(file.copy, { flow: true }) : text);
  if (sandbox) document.set('sandbox', parseDocument(sandbox, { schema: 'failsafe' }).contents);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** It never writes over a file. */
export async function writeSetupFile(workspace: string, file: SetupFile): Promise<void> {
  const path = setupPath(workspace);
  const text = await setupFileText(file);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: 'wx' });
  } catch (error) {
    throw new MusterError('unreadable', `${path} cannot be written (${(error as NodeJS.ErrnoException).code}).`);
  }
}
