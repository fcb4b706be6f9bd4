import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { ActionButton } from '../../shell/action-button';
import { Banner } from '../../ui/banner';

export function MirrorBanner({ agent }: { agent: Agent }): ReactNode {
  const { mirror, pid } = agent;
  const state = pid
    ? `This session runs outside Muster (pid ${pid}).`
    : 'This session ran outside Muster, and has ended.';
  const text = mirror?.stale ? `Stale: ${mirror.stale}. This is its last known state.` : state;
  return (
    <div className="banners">
      <Banner text={text} isError={mirror?.stale !== undefined}>
        <ActionButton action="adopt" agent={agent} variant={pid ? 'button' : 'button primary'}>
          Continue in Muster…
        </ActionButton>
        <ActionButton action="remove" agent={agent} title="Its process and its session stay as they are">
          Close the mirror
        </ActionButton>
      </Banner>
    </div>
  );
}
