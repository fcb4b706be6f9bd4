import { z } from 'zod';

/** The fields that one feature adds to `host.snapshot`. */
export interface SnapshotPart<Fields extends object = object> {
  shape: z.ZodRawShape;
  /** What the fields hold while the host is halted and cannot read its database. */
  empty: Fields;
}

/**
 * What a client needs at its start. Events keep it up to date. Each feature adds its own fields:
 *
 *     declare module '../snapshot' {
 *       interface HostSnapshot extends FieldsOf<typeof radarSnapshot> {}
 *     }
 */
// biome-ignore lint/suspicious/noEmptyInterface: each feature adds to it
export interface HostSnapshot {}

export type FieldsOf<Part extends SnapshotPart> = Part['empty'];

/** Every part that has been declared. A halted host has started no feature, so it cannot ask them. */
const parts: SnapshotPart[] = [];

export function snapshotPart<Shape extends z.ZodRawShape>(
  shape: Shape,
  empty: NoInfer<z.output<z.ZodObject<Shape>>>,
): SnapshotPart<z.output<z.ZodObject<Shape>>> {
  parts.push({ shape, empty });
  return { shape, empty };
}

export const emptySnapshot = (): HostSnapshot => Object.assign({}, ...parts.map(({ empty }) => empty));

export const snapshotSchema = z.lazy(() =>
  z.object(Object.assign({}, ...parts.map(({ shape }) => shape))),
) as z.ZodType as z.ZodType<HostSnapshot>;
