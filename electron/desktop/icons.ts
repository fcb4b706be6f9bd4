import { join } from 'node:path';
import { type NativeImage, nativeImage } from 'electron';

export function icon(name: string): NativeImage {
  return nativeImage.createFromPath(join(import.meta.dirname, '..', '..', 'resources', `${name}.png`));
}
