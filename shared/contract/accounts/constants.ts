export const ACCOUNT_KINDS = ['folder', 'key', 'endpoint'] as const;
export type AccountKind = (typeof ACCOUNT_KINDS)[number];

/** The CLI's own login, which needs no record. */
export const DEFAULT_ACCOUNT = 'default';

export const ACCOUNT_LABELS: Record<AccountKind | typeof DEFAULT_ACCOUNT, string> = {
  default: "The CLI's own login",
  folder: 'A separate login',
  key: 'An API key',
  endpoint: 'An endpoint',
};

/** What a usage report can be grouped by. */
export const GROUPINGS = ['agent', 'workspace', 'model', 'day'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** Per million tokens. */
export const MAX_PRICE_USD = 10_000;
export const PRICE_RULE = 'must be a number of US dollars from 0 to 10,000';

/** Where a skill or an MCP server is installed. */
export const SCOPES = ['user', 'project'] as const;
export type ExtensionScope = (typeof SCOPES)[number];
