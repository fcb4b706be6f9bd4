// Apart from the schemas, so that the window does not load zod for them.
export const SCROLLBACK_LINES = 10_000;
export const MAX_ATTACHMENTS = 10;
/** The most that the vendors' APIs take for one image. */
export const MAX_IMAGE_BYTES = 5_000_000;
