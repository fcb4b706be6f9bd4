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
  type Limits,
  type Policy,
  TALLIES,
} from '../../shared/team';
import { shortCount } from '../../shared/wording';
import { call } from '../state/bridge';
import { closeDialog } from '../state/dialogs';
import { useAgent, useHost } from '../state/host';
import { useSubmit } from '../state/use-submit';
import { useUnsent } from '../state/use-unsent';
import { Dialog, DialogButtons, ErrorText } from '../ui/dialog';
import { Choice, CodeField, Tick } from '../ui/field';

const LEVEL_LABELS: Record<Level, string> = { closed: 'Closed', 'approval-required': 'Ask me', open: 'Open' };
const KIND_LABELS: Record<keyof Policy, string> = {
  messaging: 'Messages outside the family',
  starting: 'Starting agents',
};

interface PolicyProps {
  policy: Partial<Policy>;
  /** What holds where none is chosen. */
  inherited?: Policy;
  onChange(policy: Partial<Policy>): void;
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
            ...(inherited ? [['', `As the workspace: ${LEVEL_LABELS[inherited[kind]]}`] as const] : []),
            ...LEVELS.map((level) => [level, LEVEL_LABELS[level]] as const),
          ]}
          onChange={(level) => onChange({ ...policy, [kind]: level || undefined })}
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
  const workspace = useHost(({ workspaces }) => workspaces.find(({ id }) => id === workspaceId));
  const [policy, setPolicy] = useState<Partial<Policy>>(workspace?.policy ?? {});
  const { submit, ...submission } = useSubmit(async () => {
    await call('workspace.policy', { workspaceId, ...policy });
    closeDialog('policy');
  });
  return (
    <Dialog title={`Team policy of ${workspace?.name}`} onSubmit={submit}>
      <PolicyChoices policy={policy} onChange={setPolicy} />
      <p className="dim small">
        It applies at once, to each agent here that has no policy of its own. It cannot fence an agent whose shell has
        no sandbox: that runs as you.
      </p>
      <Save {...submission} />
    </Dialog>
  );
}

export function RulesDialog({ agentId }: { agentId: string }): ReactNode {
  const { name, role: itsRole = '', team, workspaceId, parent } = useAgent(agentId) ?? {};
  const inherited = useHost(({ workspaces }) => workspaces.find(({ id }) => id === workspaceId)?.policy);
  const [{ policy, role, channels, publish, allWorkspaces, limits }, change, clear] = useUnsent(`rules ${agentId}`, {
    policy: team?.ownPolicy ?? {},
    role: itsRole,
    channels: team?.channels.join(', ') ?? '',
    publish: team?.publish.join(', ') ?? '',
    allWorkspaces: team?.allWorkspaces ?? false,
    limits: { own: team?.limits ?? {}, family: team?.familyLimits ?? {} } as Record<'own' | 'family', Limits>,
  });
  const { submit, ...submission } = useSubmit(async () => {
    const namesIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
    const all = (names: readonly Limit[], set: Limits): object =>
      Object.fromEntries(names.map((limit) => [limit, set[limit] ?? null]));
    await call('agent.arrange', {
      agent: agentId,
      role: role.trim() || null,
      channels: namesIn(channels),
      publish: namesIn(publish),
      allWorkspaces,
      messaging: policy.messaging ?? null,
      starting: policy.starting ?? null,
      limits: all(LIMITS, limits.own),
      familyLimits: all(TALLIES, limits.family),
    });
    closeDialog('rules');
    clear();
  });
  const input = (whose: 'own' | 'family', limit: Limit, defaults: Limits): ReactNode =>
    defaults[limit] === undefined ? (
      <span />
    ) : (
      <input
        type="number"
        min={0}
        step="any"
        aria-label={`Most ${LIMIT_LABELS[limit]}${whose === 'family' ? ' for the family' : ''}`}
        placeholder={shortCount(defaults[limit])}
        defaultValue={limits[whose][limit]}
        onChange={({ target }) =>
          change({
            limits: {
              ...limits,
              [whose]: { ...limits[whose], [limit]: target.value ? target.valueAsNumber : undefined },
            },
          })
        }
      />
    );
  return (
    <Dialog title={`Team rules of ${name}`} onSubmit={submit}>
      <PolicyChoices policy={policy} inherited={inherited} onChange={(next) => change({ policy: next })} />
      {parent && <p className="dim small">It never has a wider policy than its parent, {parent}.</p>}
      <div className="row">
        <CodeField label="Role" value={role} onChange={(text) => change({ role: text })} />
        <CodeField label="Reads the channels" value={channels} onChange={(text) => change({ channels: text })} />
        <CodeField label="May post to" value={publish} onChange={(text) => change({ publish: text })} />
      </div>
      <Tick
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
              {input('own', limit, DEFAULT_LIMITS)}
              {input('family', limit, DEFAULT_FAMILY_LIMITS)}
            </Fragment>
          ))}
        </div>
        <p className="dim small">
          A number that you set counts all work. The defaults count only a team's, since you last spoke to it.
        </p>
      </details>
      <Save {...submission} onCancel={clear} />
    </Dialog>
  );
}
