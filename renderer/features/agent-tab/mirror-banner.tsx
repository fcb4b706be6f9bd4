import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { runAction } from '../../shell/actions';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';

export function MirrorBanner({ agent }: { agent: Agent }): ReactNode {
  const { mirror, pid } = agent;
  const state = pid
    ? `This session runs outside Muster (pid ${pid}).`
    : 'This session ran outside Muster, and has ended.';
  const text = mirror?.stale ? `Stale: ${mirror.stale}. This is how it last was.` : state;
  return (
    <div className="banners">
      <Banner text={text} isError={mirror?.stale !== undefined}>
        <Button variant={pid ? 'button' : 'button primary'} run={() => runAction('adopt', { agent })}>
          Continue in Muster…
        </Button>
        <Button title="Its process and its session stay as they are" run={() => runAction('remove', { agent })}>
          Close the mirror
        </Button>
      </Banner>
    </div>
  );
}
