// The first message of an agent that takes work over.
import type { Row } from '../../../shared/contract/agents/transcript';
import { rowText } from '../../../shared/format/row-wording';
import { diffstatText } from '../../../shared/format/wording';
import { clipped, fenced } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import { escapeLabels } from '../../agents/labels';
import type { Transcripts } from '../../store/transcripts';
import type { Review } from '../review/review';

const RECENT_ROWS = 60;
const ROW_CHARS = 1500;
const RECENT_PROMPTS = 10;
const LISTED_FILES = 100;
const PATCH_CHARS = 20_000;
const OPENING =
  'You are taking over work that another agent began in this folder. Its changes are already in the files. Check them, and continue from where it stopped.';

function promptsSection(transcripts: Transcripts, agentId: string): string[] {
  const { rows } = transcripts.page(agentId, { after: 0, limit: RECENT_ROWS });
  const first = rows.find((row) => row.kind === 'message');
  const recent = transcripts.history(agentId).slice(0, RECENT_PROMPTS).reverse();
  const prompts = [...new Set([...(first ? [first.text] : []), ...recent])];
  if (prompts.length === 0) return [];
  return ['## What was asked', prompts.map((text) => `- ${clipped(text, ROW_CHARS * 3)}`).join('\n')];
}

function recentRowsSection(transcripts: Transcripts, agentId: string): string[] {
  const isRelevant = (row: Row): boolean =>
    row.parent === undefined && row.kind !== 'thought' && !(row.kind === 'message' && row.receipt.state === 'queued');
  const rows = transcripts.page(agentId, { limit: RECENT_ROWS }).rows.filter(isRelevant);
  if (rows.length === 0) return [];
  return ['## What happened last', fenced(rows.map((row) => clipped(rowText(row), ROW_CHARS)).join('\n'))];
}

async function changesSection(review: Review, agent: AgentHandle): Promise<string[]> {
  const changes = await review.changes(agent, 'base').catch(() => undefined);
  if (!changes?.files.length) return [];
  const files = changes.files.slice(0, LISTED_FILES).map((file) => `- ${file.path} ${diffstatText(file)}`.trimEnd());
  const patch = await review.patch(agent, changes.from, changes.to).catch(() => '');
  return ['## Changes so far', files.join('\n'), ...(patch ? [fenced(clipped(patch, PATCH_CHARS), 'diff')] : [])];
}

export async function writeBrief(transcripts: Transcripts, review: Review, agent: AgentHandle): Promise<string> {
  const { id } = agent.record;
  const sections = [
    ...promptsSection(transcripts, id),
    ...recentRowsSection(transcripts, id),
    ...(await changesSection(review, agent)),
  ];
  return [OPENING, ...sections.map(escapeLabels)].join('\n\n');
}
