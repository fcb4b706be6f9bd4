import { readFile } from 'node:fs/promises';
import { imageType } from '../../../shared/util/files';

/** An image as pi and ACP take it in a prompt. */
export interface ImageContent {
  type: 'image';
  mimeType: string;
  /** In base64. */
  data: string;
}

export const isImage = (path: string): boolean => imageType(path) !== undefined;

export const withoutImages = (attachments: string[]): string[] => attachments.filter((path) => !isImage(path));

export function readImages(attachments: string[]): Promise<ImageContent[]> {
  return Promise.all(
    attachments.filter(isImage).map(async (path) => ({
      type: 'image',
      mimeType: imageType(path) ?? '',
      data: await readFile(path, 'base64'),
    })),
  );
}
