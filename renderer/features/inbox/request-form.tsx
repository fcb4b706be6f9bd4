import { type ReactNode, useState } from 'react';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import { canRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import { focusOnMount } from '../../ui/focus';
import { showToast } from '../../ui/toasts';
import { Diff, Output } from '../files/output';
import { Prose } from '../transcript/prose';
import { AlwaysAllow } from './always-allow';
import type { Card, Requester } from './cards';
import { answerOf, QuestionField } from './questions';
import { answerKey, sending, type UnsentAnswer } from './unsent-answers';

type Answer = Omit<CommandInput<'agent.answer'>, 'agent' | 'requestId'>;

const WORDS = {
  approval: { yes: 'Allow', no: 'Deny', why: 'Deny with a reason', hint: 'Why, or what to do instead' },
  question: { yes: 'Answer', no: 'Decline', why: 'Decline with a reason', hint: 'Why, or what to do instead' },
  plan: { yes: 'Approve', no: 'Keep planning', why: 'Revise with feedback', hint: 'What should change?' },
};

/** False if any of the answers was refused. `onInvalid` shows why a pattern was. */
async function answerAll(requesters: Requester[], answer: Answer, onInvalid: (why: string) => void): Promise<boolean> {
  // What is always allowed for the first request answers the identical ones too.
  const answered = answer.scope === 'always' ? requesters.slice(0, 1) : requesters;
  const results = await Promise.allSettled(
    answered.map(({ agent, request }) => call('agent.answer', { agent: agent.id, requestId: request?.id, ...answer })),
  );
  for (const result of results) {
    const error = result.status === 'rejected' && errorData(result.reason);
    if (error && error.code === 'invalid' && answer.patterns) onInvalid(error.message);
    else if (error)
      showToast(
        error.code === 'no-request' ? 'That request had been answered already.' : error.message,
        error.code !== 'no-request',
      );
  }
  return results.every(({ status }) => status === 'fulfilled');
}

export function Subject({ kind, summary, detail, isDiff, questions }: Request): ReactNode {
  if (kind === 'plan')
    return (
      <div className="subject selectable">
        <Prose text={detail ?? summary} />
      </div>
    );
  if (questions)
    return (
      questions.map(({ text }) => text).join(' ') !== summary &&
      !questions.some(({ text }) => text === summary) && <p className="selectable">{summary}</p>
    );
  // A long command's summary is its truncated start, so show only the detail.
  if (!isDiff && detail?.startsWith(summary.replace(/\s*…$/, ''))) return <pre className="subject">{detail}</pre>;
  return (
    <>
      <pre className="subject">{summary}</pre>
      {detail && (isDiff ? <Diff text={detail} /> : <Output text={detail} />)}
    </>
  );
}

/** `shortcut` is the key that clicks it while its card has the focus. */
function Option({
  shortcut,
  children,
  ...rest
}: {
  shortcut: string;
  children: ReactNode;
  title?: string;
  disabled: boolean;
  onClick(): void;
}): ReactNode {
  return (
    <button type="button" className="text-button" data-key={shortcut} {...rest}>
      {children} <kbd aria-hidden>{shortcut}</kbd>
    </button>
  );
}

export function RequestForm({
  requesters,
  request,
  isArmed,
}: {
  requesters: Card['requesters'];
  request: Request;
  isArmed: boolean;
}): ReactNode {
  const { kind, title, questions, command } = request;
  const words = WORDS[kind];
  // The form keeps its storage key even if the first of several identical requests is answered elsewhere.
  const [key] = useState(() => requesters.map(answerKey).find(hasUnsent) ?? answerKey(requesters[0]));
  const [{ replies, reason, patterns }, change, clear] = useUnsent<UnsentAnswer>(key, { replies: {}, reason: '' });
  // A request has one card in the inbox and one in its chat. Only the card in use may take the focus.
  const [isReasonInUse, setReasonInUse] = useState(false);
  const [isAlwaysInUse, setAlwaysInUse] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const [hasAllAnswers, setAllAnswers] = useState(false);
  const [isAnswering, setAnswering] = useState(false);
  const disabled = isAnswering || !isArmed;
  const answers = questions && Object.fromEntries(questions.map(({ id }) => [id, answerOf(replies[id])]));
  const isComplete = !questions?.some(({ id, isOptional }) => !isOptional && answers?.[id]?.length === 0);
  // Allowing for the session can change the agent's mode, and allowing always adds a grant on this host.
  const canAllowAlways = command && canRun('grant.list', requesters[0].agent);
  const sessionScope =
    canRun('agent.configure') &&
    requesters.every((requester) => requester.request?.sessionScope) &&
    request.sessionScope;

  const give = async (answer: Answer): Promise<void> => {
    if (disabled) return;
    setAnswering(true);
    setRefusal(undefined);
    sending.add(key);
    if (await answerAll(requesters, answer, setRefusal)) clear();
    sending.delete(key);
    setAnswering(false);
  };
  const deny = (): Promise<void> => give({ decision: 'deny', text: reason.trim() || undefined });
  const isGivingReason = isReasonInUse || reason !== '';
  const setReason = (typed: string | undefined): void => {
    setReasonInUse(typed !== undefined);
    change({ reason: typed ?? '' });
  };
  const setPatterns = (typed: string[] | undefined): void => {
    setRefusal(undefined);
    change({ patterns: typed });
  };
  const toggleAlways = (isOpen: boolean): void => {
    setAlwaysInUse(isOpen);
    setPatterns(isOpen ? (request.patterns ?? []) : undefined);
  };
  const allowAlways = (typed: string[] = []): Promise<void> => {
    const filled = typed.filter((pattern) => pattern.trim());
    return give({ decision: 'allow', scope: 'always', patterns: typed.length > 0 ? filled : undefined });
  };

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (patterns) void allowAlways(patterns);
        else void (isGivingReason ? deny() : give({ decision: 'allow', answers }));
      }}
    >
      <p className="small dim">{title}</p>
      <Subject {...request} />
      {questions?.map((question) => (
        <QuestionField
          key={question.id}
          question={question}
          reply={replies[question.id]}
          onChange={(reply) => change({ replies: { ...replies, [question.id]: reply } })}
        />
      ))}
      {patterns ? (
        <AlwaysAllow
          {...{ request, patterns, refusal, disabled }}
          takesFocus={isAlwaysInUse}
          onChange={setPatterns}
          onAllowExact={() => allowAlways()}
          onBack={() => toggleAlways(false)}
        />
      ) : isGivingReason ? (
        <>
          <input
            ref={isReasonInUse ? focusOnMount : undefined}
            aria-label={words.hint}
            placeholder={words.hint}
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
          <div className="row">
            <button type="submit" className="button primary" disabled={disabled}>
              {kind === 'plan' ? 'Revise' : words.no}
            </button>
            <button type="button" className="button" onClick={() => setReason(undefined)}>
              Back
            </button>
          </div>
        </>
      ) : (
        <div className="row wrap answers">
          <button type="submit" className="button primary" data-key="A" disabled={disabled || !isComplete}>
            {words.yes} <kbd aria-hidden>A</kbd>
          </button>
          <button type="button" className="button" data-key="D" disabled={disabled} onClick={deny}>
            {words.no} <kbd aria-hidden>D</kbd>
          </button>
          {!hasAllAnswers && (
            <button type="button" className="text-button reveal" onClick={() => setAllAnswers(true)}>
              More
            </button>
          )}
          <div className="row wrap others">
            {sessionScope && (
              <Option
                shortcut="S"
                title={sessionScope}
                disabled={disabled}
                onClick={() => give({ decision: 'allow', scope: 'session' })}
              >
                {kind === 'plan' ? 'Approve and accept edits' : 'Allow for this session'}
              </Option>
            )}
            {canAllowAlways && (
              <Option
                shortcut="W"
                title="Choose which commands like this one to allow in this workspace. Settings can revoke them."
                disabled={disabled}
                onClick={() => toggleAlways(true)}
              >
                Always allow here
              </Option>
            )}
            <Option shortcut="R" disabled={isAnswering} onClick={() => setReason('')}>
              {words.why}
            </Option>
          </div>
        </div>
      )}
    </form>
  );
}
