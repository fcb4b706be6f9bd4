export const DAY_MS = 86_400_000;

/** How long the server keeps a message in a stream. */
export const STREAM_RETENTION_MS = 30 * DAY_MS;
/** An older offer must not be claimed, because the server may have dropped an earlier claim for it. */
export const MAX_OFFER_AGE_MS = STREAM_RETENTION_MS - DAY_MS;
/** A host remembers the id of a message for as long as the server could deliver it again. */
export const ID_RETENTION_MS = STREAM_RETENTION_MS + DAY_MS;
