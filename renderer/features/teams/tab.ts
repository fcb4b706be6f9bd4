import type { Tab } from '../../shell/layout';

export const TEAM_TAB: Tab = { kind: 'team', id: '' };
