import { socketPath } from '../../platform/paths';

export const controlSocket = (home: string): string => socketPath(home, 'host');
