import { z } from 'zod';
import { setTitle } from '../../../shared/contract/agents/commands';
import type { Row } from '../../../shared/contract/agents/transcript';
import { plainWords } from '../../../shared/format/wording';
import { excerpt } from '../../../shared/util/text';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Store } from '../../store/store';
import { GENERATED } from '../../store/transcripts';

const MAX_TITLE_CHARS = 60;

/** This is a stored format: add to it, or migrate. */
const titleSchema = z.object({
  byUser: z.string().optional(),
  byProvider: z.string().optional(),
  fromTask: z.string().optional(),
  /** The task has landed, so the next one gives the title. */
  isFinished: z.boolean().optional(),
  /** The provider's title is that of an earlier task in the same session. */
  isLaterTask: z.boolean().optional(),
});

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  lifetime: Lifetime;
}

export interface Titles {
  markFinished(agent: AgentHandle): void;
}

/** The first sentence of a task. Undefined for a command. */
export function titleOfTask(task: string): string | undefined {
  if (/^\s*[/!]/.test(task)) return undefined;
  const line = task
    .slice(0, 2000)
    .split('\n')
    .map(plainWords)
    .find((each) => /[\p{L}\p{N}]/u.test(each));
  const [sentence = ''] = line?.split(/(?<=\S{3}[.!?]) +(?=\p{Lu})/u) ?? [];
  return (
    excerpt(
      sentence
        .replace(/^[-*] (\[ \] )?/, '')
        .replace(/^please,? (.)/i, (_, first: string) => first.toUpperCase())
        .replace(/[.:]$/, ''),
      MAX_TITLE_CHARS,
    ) || undefined
  );
}

export function registerTitles({ store, agents, commands, lifetime }: Deps): { titles: Titles } {
  const titles = agents.slice('title', titleSchema.catch({}), {
    empty: {} as z.infer<typeof titleSchema>,
    onFork: 'keep',
  });
  const change = (agent: AgentHandle, fields: z.infer<typeof titleSchema>): void =>
    titles.set(agent, { ...titles.get(agent), ...fields });

  function onTask(agent: AgentHandle, task: string): void {
    const { fromTask: known, isFinished } = titles.get(agent);
    const fromTask = (!known || isFinished) && agent.record.kind !== 'shell' && titleOfTask(task);
    if (fromTask) change(agent, { fromTask, isFinished: undefined, isLaterTask: isFinished });
  }

  function onRow(agent: AgentHandle, row: Row): void {
    if (row.kind !== 'message' || row.receipt.id.startsWith(GENERATED) || row.receipt.state === 'dropped') return;
    if (!row.via || row.via.kind === 'task' || row.via.kind === 'post') onTask(agent, row.text);
  }

  agents.addHooks({
    onChange(agent, event) {
      if (event.type === 'title') change(agent, { byProvider: excerpt(event.text, MAX_TITLE_CHARS) });
    },
    onCommitted(agent, { rows }) {
      for (const row of rows) onRow(agent, row);
    },
    describe(agent) {
      const { byUser, byProvider, fromTask, isLaterTask } = titles.get(agent);
      // The user's own words are best while they fit.
      const prefersProvider = !isLaterTask && (!fromTask || fromTask.endsWith('…'));
      return { title: byUser ?? ((prefersProvider && byProvider) || fromTask) ?? agent.record.name };
    },
  });
  lifetime.afterRecovery(() => {
    for (const agent of agents.all().filter((each) => !titles.get(each).fromTask))
      for (const { text } of store.transcripts.promptsSince(agent.record.id, 0)) onTask(agent, text);
  });
  agentHandlers(commands, agents)(setTitle, (agent, { title }) =>
    change(agent, { byUser: excerpt(title) || undefined }),
  );

  return { titles: { markFinished: (agent) => change(agent, { isFinished: true }) } };
}
