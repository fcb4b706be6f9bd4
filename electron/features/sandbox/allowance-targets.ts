// Checks what the user asks to allow, and finds what to offer for a refusal.
import { existsSync, lstatSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { isPathKind } from '../../../shared/contract/sandbox/constants';
import type { Allowance, Refusal, ShownRefusal } from '../../../shared/contract/sandbox/schemas';
import { accessText } from '../../../shared/format/sandbox-wording';
import { excerpt } from '../../../shared/util/text';
import { realPathOf } from '../../platform/real-paths';
import { isLoopback } from '../../sandbox/plan';
import { readHost } from '../../workspaces/sandbox-key';
import type { ClosedPaths } from './closed-paths';

const invalid = (message: string): MusterError => new MusterError('invalid', message);

function portOf(text: string): string {
  const port = Number(/^(?:localhost:)?(\d+)$/i.exec(text)?.[1]);
  if (port >= 1 && port <= 65_535) return `${port}`;
  throw invalid(`A port is a number from 1 to 65535, not "${excerpt(text)}".`);
}

/** The form in which an allowance is stored. */
export function normalized({ kind, target }: Allowance): Allowance {
  if (isPathKind(kind)) {
    if (isAbsolute(target) && !/\p{Cc}/u.test(target)) return { kind, target: resolve(target) };
    throw invalid(`Give an absolute path, not "${excerpt(target)}".`);
  }
  if (kind === 'port') return { kind, target: portOf(target.trim()) };
  if (kind !== 'host') return { kind, target: '' };
  const [, name = '', port] = /^(.*?)(?::(\d+))?$/.exec(readHost(target.trim()) ?? '') ?? [];
  if (!name) throw invalid(`A host is a name such as api.example.com or *.example.com, not "${excerpt(target)}".`);
  if (isLoopback(name)) return { kind: 'port', target: portOf(port ?? '') };
  return { kind, target: port ? `${name}:${portOf(port)}` : name };
}

function firstMissing(path: string): string {
  return existsSync(path) || existsSync(dirname(path)) ? path : firstMissing(dirname(path));
}

/** A mount needs something to be there, so a write to a missing path is allowed from its first missing part on. */
function offerFor(refusal: Refusal): Refusal {
  if (refusal.kind !== 'write') return normalized(refusal);
  const target = firstMissing(refusal.target);
  return target === refusal.target ? refusal : { kind: 'write', target, isFolder: true };
}

export function shownRefusal(refusal: Refusal, closed: ClosedPaths): ShownRefusal {
  const { kind, target } = refusal;
  const offer = offerFor(refusal);
  const reasonFor = (path: string): string | undefined => closed.reasonFor(path, kind === 'write');
  const reason = isPathKind(kind) ? (reasonFor(target) ?? reasonFor(offer.target)) : undefined;
  return reason ? { kind, target, state: 'closed', reason } : { kind, target, state: 'open', offer };
}

/** An agent that may write a folder could put a link where an allowed path was. So this is asked at each launch too. */
export function reasonAgainst({ kind, target }: Allowance, closed: ClosedPaths): string | undefined {
  if (!isPathKind(kind)) return undefined;
  const real = realPathOf(target);
  return closed.reasonFor(real, kind === 'write') ?? (real === target ? undefined : `it is a link to ${real}`);
}

/** Throws unless it can be allowed. Creates the path of a write if that is missing. */
export function prepareAllowance(wanted: Refusal, closed: ClosedPaths): Allowance {
  const allowance = normalized(wanted);
  const refuse = (reason: string): MusterError =>
    invalid(`The sandbox cannot allow ${accessText(allowance)}: ${reason}.`);
  const reason = reasonAgainst(allowance, closed);
  if (reason) throw refuse(reason);
  const { kind, target } = allowance;
  if (!isPathKind(kind)) return allowance;
  if (existsSync(target)) {
    if (kind === 'socket' && !statSync(target).isSocket()) throw refuse('it is not a socket');
    return allowance;
  }
  if (kind !== 'write') throw refuse('it does not exist');
  try {
    if (lstatSync(target, { throwIfNoEntry: false })) throw new Error('it is a link that leads nowhere');
    mkdirSync(wanted.isFolder ? target : dirname(target), { recursive: true });
    if (!wanted.isFolder) writeFileSync(target, '', { flag: 'wx' });
  } catch (error) {
    throw refuse(`it could not be created (${(error as Error).message})`);
  }
  return allowance;
}
