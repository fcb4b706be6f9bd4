import { readFile } from 'node:fs/promises';
import { imageType } from '../../../shared/util/files';

export interface Image {
  mediaType: string;
  base64: string;
}

export const isImage = (path: string): boolean => imageType(path) !== undefined;

export function readImages(attachments: string[]): Promise<Image[]> {
  return Promise.all(
    attachments.filter(isImage).map(async (path) => ({
      mediaType: imageType(path) ?? '',
      base64: await readFile(path, 'base64'),
    })),
  );
}
