import { TOOL_SERVER } from '../../providers/provider';

const OWN_TOOL = new RegExp(`^${TOOL_SERVER}[:_]`);

/** Whether a tool row is a call of one of Muster's MCP tools. */
export const isOwnTool = ({ tool, title }: { tool: string; title: string }): boolean =>
  tool === 'other' && OWN_TOOL.test(title);
