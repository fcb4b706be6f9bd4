// These are kept apart from the schemas, so that the window can use them without loading zod.
export const SCROLLBACK_LINES = 10_000;
export const MAX_ATTACHMENTS = 10;
/** The most that the vendors' APIs take for one image. */
export const MAX_IMAGE_BYTES = 5_000_000;
/** For a tool call's command, path or pattern. */
export const MAX_TITLE_CHARS = 4000;
/** For a tool call's output or diff. */
export const MAX_DETAIL_CHARS = 200_000;
/** The changed files that a turn names. */
export const MAX_TURN_FILES = 200;
export const MAX_MESSAGE_CHARS = 1_000_000;
/** The rows in one page of a transcript. */
export const MAX_PAGE_ROWS = 1000;
