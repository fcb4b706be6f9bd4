import { DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import { FROM_USER } from '../../../shared/contract/address';
import type { Row } from '../../../shared/contract/agents/transcript';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { rowText } from '../../../shared/format/row-wording';
import { diffstatText } from '../../../shared/format/wording';
import { clipped, fenced } from '../../../shared/util/text';
import { defused } from '../../agents/labels';
import type { Supervisor } from '../../agents/supervisor';
import type { Teams } from '../teams/teams';
import type { Work } from '../worktrees/work';

const RECENT_ROWS = 60;
const ROW_CHARS = 1500;
const ASKED_MESSAGES = 10;
const LISTED_FILES = 100;
const PATCH_CHARS = 20_000;

async function changesOf(work: Work, agent: Supervisor): Promise<string[]> {
  const changes = await work.review.changes(agent, 'base').catch(() => undefined);
  if (!changes?.files.length) return [];
  const files = changes.files.slice(0, LISTED_FILES).map((file) => `- ${file.path} ${diffstatText(file)}`.trimEnd());
  const patch = await work.review.patch(agent, changes.from, changes.to).catch(() => '');
  return ['## Changes so far', files.join('\n'), ...(patch ? [fenced(clipped(patch, PATCH_CHARS), 'diff')] : [])];
}

export async function briefOf(work: Work, agent: Supervisor): Promise<string> {
  const { transcripts } = work.store;
  const { id } = agent.record;
  const isTelling = (row: Row): boolean =>
    row.parent === undefined && row.kind !== 'thought' && !(row.kind === 'message' && row.receipt.state === 'queued');
  const first = transcripts.page(id, { after: 0, limit: RECENT_ROWS }).rows.find((row) => row.kind === 'message');
  const asked = new Set([
    ...(first ? [first.text] : []),
    ...transcripts.history(id).slice(0, ASKED_MESSAGES).reverse(),
  ]);
  const recent = transcripts.page(id, { limit: RECENT_ROWS }).rows.filter(isTelling);
  const record = [
    ...(asked.size > 0
      ? ['## What was asked', [...asked].map((text) => `- ${clipped(text, ROW_CHARS * 3)}`).join('\n')]
      : []),
    ...(recent.length > 0
      ? ['## What happened last', fenced(recent.map((row) => clipped(rowText(row), ROW_CHARS)).join('\n'))]
      : []),
    ...(await changesOf(work, agent)),
  ];
  const opening =
    'You take over work that another agent began in this folder. Its changes are in the files already. Check them, and go on from where it stopped.';
  return [opening, ...record.map(defused)].join('\n\n');
}

/** The agent keeps its name, folder, transcript, queue and task, and gets a new session that starts with the brief. */
export async function handOver(
  work: Work,
  agent: Supervisor,
  wanted: CommandParams<'agent.handOver'>,
  teams: Teams,
): Promise<void> {
  const { record, ledger } = agent;
  const { provider = record.provider, model } = wanted;
  const { info, kind } = work.roster.findProvider(provider);
  if (kind === 'shell' || agent.provider.kind === 'shell')
    throw new MusterError('unsupported', 'Work cannot be handed to or from a shell.');
  const account = wanted.account === DEFAULT_ACCOUNT ? undefined : wanted.account;
  const isSame = provider === record.provider;
  if (isSame && account === record.settings.account)
    throw new MusterError('nothing-to-do', `${record.name} has that provider and account already.`);
  const hasOwnPermissions = agent.provider.info.options.some(
    ({ key, isPermission }) => isPermission && key in record.settings.options,
  );
  const { mode } = record.settings;
  // Where the new provider cannot say the same, the narrower mode stands.
  const kept = mode === 'plan' || (info.modes.includes(mode) && !hasOwnPermissions) ? mode : 'ask';
  const settings = {
    ...record.settings,
    account,
    model,
    effort: undefined,
    ...(!isSame && { mode: kept, args: [], options: {} }),
  };
  await work.roster.prepare({ provider, cwd: record.cwd, settings });
  await agent.composer.carryOrRefuse();

  do {
    teams.unfinished.setAside(agent);
    await agent.stop();
  } while (record.launch && !agent.isDisposed);
  const brief = wanted.brief ?? (await briefOf(work, agent));
  if (record.launch) throw new MusterError('in-use', `${record.name} was started again meanwhile; try once more.`);
  ledger.commit(() => {
    const view = info.views.includes(record.view) ? record.view : info.views[0];
    const blank = {
      applied: {},
      memory: {},
      abilities: undefined,
      pending: undefined,
      forkOf: undefined,
      continuesAtReset: undefined,
    };
    Object.assign(record, {
      provider,
      settings,
      view,
      ...blank,
      wantsFreshSession: true,
      continuedFor: record.state.lastTurn?.at,
    });
    work.store.saveAgentData(record.id, 'offers', {});
    ledger.note(`Handed over to ${info.label}${account ? `, with the account ${account}` : ''}.`);
    const text = [brief, teams.unfinished.passOn(agent)].filter(Boolean).join('\n\n');
    agent.outbox.add({ text, from: FROM_USER, place: 'first' });
  });
  await agent.wake();
}
