import { labelled } from '../../agents/labels';
import type { MessageContent } from '../../agents/transcript';
import { MAX_RESULT_CHARS } from '../../core/tools';
import { TOOL_SERVER } from '../../providers/provider';

/** Leaves room for a line of advice. */
const MAX_MESSAGE_IN_RESULT_CHARS = MAX_RESULT_CHARS - 200;

/** Whether a tool call can give an agent all of this message. */
export const fitsInToolResult = (message: MessageContent): boolean =>
  labelled(message).length <= MAX_MESSAGE_IN_RESULT_CHARS;

const OWN_TOOL = new RegExp(`^${TOOL_SERVER}[:_]`);

/** Whether a tool row is a call of one of Muster's MCP tools. */
export const isOwnTool = ({ tool, title }: { tool: string; title: string }): boolean =>
  tool === 'other' && OWN_TOOL.test(title);
