import type { Tab } from '../../shell/layout';

export const OVERVIEW_TAB: Tab = { kind: 'overview', id: '' };
