import { pathToFileURL } from 'node:url';
import { fileName } from '../../../shared/util/files';
import { isImage, readImages } from '../kit/attachments';
import type { Message } from '../provider';
import { type Context, recall } from './memory';

/** OpenCode drops without a word a prompt that starts with a slash and no command of its own, as a path does. */
function unmistakable(text: string, commands: string[] | undefined): string {
  const first = /^\s*(\/\S*)/.exec(text)?.[1];
  const isPlain = first === undefined || (commands ? commands.includes(first) : /^\/[\w-]+$/.test(first));
  return isPlain ? text : `[Not a command] ${text}`;
}

/** The protocol has no system prompt, so standing instructions go with a launch's first message that is no command. */
export function instructs(context: Context, text: string): boolean {
  return Boolean(context.settings.instructions) && !recall(context).launch.isInstructed && !/^\s*\//.test(text);
}

/** A message as the content of `session/prompt`. */
export async function promptOf(context: Context, { text, attachments }: Message): Promise<object[]> {
  const images = (await readImages(attachments)).map(({ mediaType, base64 }) => ({
    type: 'image',
    mimeType: mediaType,
    data: base64,
  }));
  const links = attachments
    .filter((path) => !isImage(path))
    .map((path) => ({ type: 'resource_link', uri: pathToFileURL(path).href, name: fileName(path) }));
  const standing = instructs(context, text)
    ? [{ type: 'text', text: `[Your standing instructions] ${context.settings.instructions}` }]
    : [];
  return [
    ...standing,
    { type: 'text', text: unmistakable(text, recall(context).launch.commands) },
    ...images,
    ...links,
  ];
}
