import './team.css';
import { Fragment, type ReactNode, useState } from 'react';
import {
  DEFAULT_FAMILY_LIMITS,
  DEFAULT_LIMITS,
  LEVELS,
  type Level,
  LIMIT_LABELS,
  LIMITS,
  type Limit,
} from '../../../shared/contract/teams/constants';
import type { Limits, Policy } from '../../../shared/contract/teams/schemas';
import { shortCount } from '../../../shared/format/wording';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useAgent, useWorkspace } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { Checkbox, Choice, CodeField } from '../../ui/field';
import { useSubmit } from '../../ui/use-submit';

const LEVEL_LABELS: Record<Level, string> = { closed: 'Closed', 'approval-required': 'Ask me', open: 'Open' };
const KIND_LABELS: Record<keyof Policy, string> = {
  messaging: 'Messages outside the family',
  starting: 'Starting agents',
};

interface PolicyProps {
  policy: Partial<Policy>;
  /** The policy that applies when none is chosen. */
  inherited?: Policy;
  onChange(kind: keyof Policy, level: Level | undefined): void;
}

function PolicyChoices({ policy, inherited, onChange }: PolicyProps): ReactNode {
  return (
    <div className="row">
      {(['messaging', 'starting'] as const).map((kind) => (
        <Choice
          key={kind}
          label={KIND_LABELS[kind]}
          value={policy[kind] ?? ''}
          choices={[
            ...(inherited ? [['', `Workspace default: ${LEVEL_LABELS[inherited[kind]]}`] as const] : []),
            ...LEVELS.map((level) => [level, LEVEL_LABELS[level]] as const),
          ]}
          onChange={(level) => onChange(kind, (level || undefined) as Level | undefined)}
        />
      ))}
    </div>
  );
}

function Save({
  isBusy,
  error,
  onCancel,
}: {
  isBusy: boolean;
  error: string | undefined;
  onCancel?(): void;
}): ReactNode {
  return (
    <>
      <ErrorText text={error} />
      <DialogButtons onCancel={onCancel}>
        <button type="submit" className="button primary" disabled={isBusy}>
          Save
        </button>
      </DialogButtons>
    </>
  );
}

export function PolicyDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const workspace = useWorkspace(workspaceId);
  // Only the levels that the user has chosen, so that saving does not undo a change made elsewhere.
  const [edits, setEdits] = useState<Partial<Policy>>({});
  const { submit, ...submission } = useSubmit(async () => {
    await call('workspace.policy', { workspaceId, ...edits });
    closeDialog('policy');
  });
  return (
    <Dialog title={`Team policy of ${workspace?.name}`} onSubmit={submit}>
      <PolicyChoices
        policy={{ ...workspace?.policy, ...edits }}
        onChange={(kind, level) => setEdits({ ...edits, [kind]: level })}
      />
      <p className="dim small">
        It applies at once, to each agent here that has no policy of its own. It cannot restrict an agent whose shell
        has no sandbox, because that shell runs with your permissions.
      </p>
      <Save {...submission} />
    </Dialog>
  );
}

type LimitEdits = Partial<Record<Limit, number | null>>;

/** Only the fields that the user has edited, so that an old form does not undo changes made elsewhere. Null unsets one. */
interface RuleEdits extends Partial<Record<keyof Policy, Level | null>> {
  role?: string;
  channels?: string;
  publish?: string;
  allWorkspaces?: boolean;
  limits?: LimitEdits;
  familyLimits?: LimitEdits;
}

export function RulesDialog({ agentId }: { agentId: string }): ReactNode {
  const { name, role: itsRole = '', team, workspaceId, parent } = useAgent(agentId) ?? {};
  const inherited = useWorkspace(workspaceId)?.policy;
  const [edits, change, clear] = useUnsent<RuleEdits>(`rules ${agentId}`, {});
  const { role = itsRole, allWorkspaces = team?.allWorkspaces ?? false } = edits;
  const [itsChannels = '', itsPublish = ''] = [team?.channels.join(', '), team?.publish.join(', ')];
  // An agent that posts where it reads goes on doing so when its channels change.
  const { channels = itsChannels, publish = itsPublish === itsChannels ? channels : itsPublish } = edits;
  const { messaging = team?.ownPolicy.messaging, starting = team?.ownPolicy.starting } = edits;
  const { submit, ...submission } = useSubmit(async () => {
    const namesIn = (text: string | undefined): string[] | undefined => text?.split(/[\s,]+/).filter(Boolean);
    await call('agent.arrange', {
      ...edits,
      agent: agentId,
      role: edits.role === undefined ? undefined : role.trim() || null,
      channels: namesIn(edits.channels),
      publish: namesIn(edits.publish),
    });
    closeDialog('rules');
    clear();
  });
  const input = (whose: 'limits' | 'familyLimits', limit: Limit, defaults: Limits): ReactNode =>
    defaults[limit] === undefined ? (
      <span />
    ) : (
      <input
        type="number"
        min={0}
        step="any"
        aria-label={`Most ${LIMIT_LABELS[limit]}${whose === 'familyLimits' ? ' for the family' : ''}`}
        placeholder={shortCount(defaults[limit])}
        defaultValue={({ ...team?.[whose], ...edits[whose] } as LimitEdits)[limit] ?? undefined}
        onChange={({ target }) =>
          change({ [whose]: { ...edits[whose], [limit]: target.value ? target.valueAsNumber : null } })
        }
      />
    );
  return (
    <Dialog title={`Team rules of ${name}`} onSubmit={submit}>
      <PolicyChoices
        policy={{ messaging: messaging ?? undefined, starting: starting ?? undefined }}
        inherited={inherited}
        onChange={(kind, level) => change({ [kind]: level ?? null })}
      />
      {parent && <p className="dim small">It never has a wider policy than its parent, {parent}.</p>}
      <div className="row">
        <CodeField label="Role" value={role} onChange={(text) => change({ role: text })} />
        <CodeField label="Reads the channels" value={channels} onChange={(text) => change({ channels: text })} />
        <CodeField label="May post to" value={publish} onChange={(text) => change({ publish: text })} />
      </div>
      <Checkbox
        label="Takes the tasks and reads the posts of every workspace"
        isOn={allWorkspaces}
        onChange={(isOn) => change({ allWorkspaces: isOn })}
      />
      <details>
        <summary>Guards</summary>
        <div className="limits small">
          <span className="dim">At most</span>
          <span className="dim">This agent</span>
          <span className="dim">Its family</span>
          {LIMITS.map((limit) => (
            <Fragment key={limit}>
              <span>{LIMIT_LABELS[limit]}</span>
              {input('limits', limit, DEFAULT_LIMITS)}
              {input('familyLimits', limit, DEFAULT_FAMILY_LIMITS)}
            </Fragment>
          ))}
        </div>
        <p className="dim small">
          A limit that you set counts all work. A default limit counts only team work since your last message.
        </p>
      </details>
      <Save {...submission} onCancel={clear} />
    </Dialog>
  );
}
