import { pathToFileURL } from 'node:url';
import { fileName } from '../../../shared/util/files';
import { readImages, withoutImages } from '../kit/attachments';
import type { Message } from '../provider';
import type { Context } from './memory';

/** OpenCode silently drops a prompt that starts with a slash and is not one of its commands, such as a path. */
function escapeLeadingSlash(text: string, commands: string[] | undefined): string {
  const first = /^\s*(\/\S*)/.exec(text)?.[1];
  const isPlain = first === undefined || (commands ? commands.includes(first) : /^\/[\w-]+$/.test(first));
  return isPlain ? text : `[Not a command] ${text}`;
}

/** The protocol has no system prompt, so standing instructions go with a launch's first message that is not a command. */
export function needsInstructions(context: Context, text: string): boolean {
  return Boolean(context.settings.instructions) && !context.memory.launch.isInstructed && !/^\s*\//.test(text);
}

/** A message as the content of `session/prompt`. */
export async function promptOf(context: Context, { text, attachments }: Message): Promise<object[]> {
  const images = await readImages(attachments);
  const links = withoutImages(attachments).map((path) => ({
    type: 'resource_link',
    uri: pathToFileURL(path).href,
    name: fileName(path),
  }));
  const standing = needsInstructions(context, text)
    ? [{ type: 'text', text: `[Your standing instructions] ${context.settings.instructions}` }]
    : [];
  return [
    ...standing,
    { type: 'text', text: escapeLeadingSlash(text, context.memory.launch.commands) },
    ...images,
    ...links,
  ];
}
