import { ACCOUNT_LABELS } from '../contract/accounts/constants';
import type { Account, LimitWindow } from '../contract/accounts/schemas';
import { shortCount, soonTime } from './wording';

export function describeAccount(account: Account): string {
  const { kind, folder, url, model, contextWindow, maxOutput, keyVariable, isInKeychain } = account;
  return [
    url ?? folder ?? ACCOUNT_LABELS[kind],
    model,
    contextWindow && `${shortCount(contextWindow)} context`,
    maxOutput && `${shortCount(maxOutput)} output`,
    keyVariable && `key in $${keyVariable}`,
    isInKeychain && 'key in the keychain',
  ]
    .filter(Boolean)
    .join(' · ');
}

export function describeWindow({ name, usedPercent, resetsAt }: LimitWindow): string {
  if (resetsAt !== undefined && resetsAt < Date.now()) return `${name}: has reset since`;
  const facts = [
    usedPercent !== undefined && `${Math.round(usedPercent)}% used`,
    resetsAt && `resets ${soonTime(resetsAt)}`,
  ];
  return `${name}: ${facts.filter(Boolean).join(', ') || 'within its limit'}`;
}
