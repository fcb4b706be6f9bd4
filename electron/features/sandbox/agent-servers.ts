import type { AgentServer } from '../../../shared/contract/sandbox/schemas';
import { excerpt } from '../../../shared/util/text';
import type { SharedPort } from '../../sandbox/policy';

/** These serve a project's pages, and pass on to its other servers what is for them. */
const FRONT_ENDS = /^(vite|next|nux[ti]|astro|webpack|parcel|rsbuild|ng|gatsby|remix|react-router|storybook)\b/;
/** From here on the system picks the ports, as for a test's server or a debugger. */
const FIRST_PICKED_PORT = 32_768;

/** The servers of an agent's commands, with the one that the user most likely wants first. `assigned` is its `PORT`. */
export function rankServers(shared: SharedPort[], assigned: number | undefined): AgentServer[] {
  const rankOf = ({ port, program = '' }: SharedPort): number => {
    if (port >= FIRST_PICKED_PORT && port !== assigned) return 3;
    return FRONT_ENDS.test(program) ? 0 : port === assigned ? 1 : 2;
  };
  return shared
    .toSorted((one, other) => rankOf(one) - rankOf(other) || one.port - other.port)
    .flatMap(({ to, program }) => (program === undefined ? [] : { port: to, program: excerpt(program) }));
}
