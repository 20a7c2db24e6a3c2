/** The tool names of each stand-in MCP server, by the server's name. */
export type McpServers = Record<string, string[]>;

export interface McpRequest {
  id?: number | string;
  method: string;
  params?: { protocolVersion?: string };
}

/** The entry of an MCP configuration for a stand-in. Its address names its tools, so the server keeps no state. */
export function standInServer(origin: string, tools: string[]): { type: 'http'; url: string } {
  return { type: 'http', url: `${origin}/mcp/${tools.join()}` };
}

export function toolsAt(path: string): string[] | undefined {
  return /^\/mcp\/(.*)$/.exec(path)?.[1]?.split(',');
}

export function mcpConfig(origin: string, servers: McpServers): string {
  const entries = Object.entries(servers).map(([name, tools]) => [name, standInServer(origin, tools)]);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) });
}

/** Answers as a server whose tools take nothing and do nothing. A notification gets no answer. */
export function answerMcp({ id, method, params }: McpRequest, tools: string[]): object | undefined {
  if (id === undefined) return undefined;
  const answer = (result: object) => ({ jsonrpc: '2.0', id, result });
  switch (method) {
    case 'initialize':
      return answer({
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'stand-in', version: '1.0.0' },
      });
    case 'tools/list':
      return answer({ tools: tools.map((name) => ({ name, description: name, inputSchema: { type: 'object' } })) });
    case 'tools/call':
      return answer({ content: [{ type: 'text', text: 'Called.' }] });
    default:
      return { jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } };
  }
}
