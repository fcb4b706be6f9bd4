export const EXPORT_FORMATS = ['markdown', 'json'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const formatOf = (path: string): ExportFormat => (/\.json$/i.test(path) ? 'json' : 'markdown');
