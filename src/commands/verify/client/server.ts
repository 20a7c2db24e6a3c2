import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { answerMcp, type McpRequest, type McpServers } from './mcp.ts';
import { type ModelRequest, type Reply, toEventStream, toMessage } from './messages.ts';

export interface Server {
  origin: string;
  /** The value of `--mcp-config` that connects a client to the stand-in servers. */
  mcpConfig: object;
  close(): void;
}

/** Serves all that a client talks to, on loopback: the scripted model and the stand-in MCP servers. */
export async function serve(model: (request: ModelRequest) => Reply, mcp: McpServers): Promise<Server> {
  const standIns = Object.entries(mcp).map(([name, tools], index) => ({ name, tools, path: `/mcp/${index}` }));

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const [path] = (request.url ?? '').split('?');
    const body = await json(request);
    const standIn = standIns.find((candidate) => candidate.path === path);
    if (standIn) return sendJson(response, answerMcp(body as McpRequest, standIn.tools));
    if (path === '/v1/messages/count_tokens') return sendJson(response, { input_tokens: 1 });
    if (path === '/v1/messages') return sendReply(response, body as ModelRequest, model(body as ModelRequest));
    response.writeHead(404).end();
  }

  const server = createServer((request, response) => route(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    mcpConfig: {
      mcpServers: Object.fromEntries(standIns.map(({ name, path }) => [name, { type: 'http', url: origin + path }])),
    },
    close: () => server.close().closeAllConnections(),
  };
}

function sendReply(response: ServerResponse, { model, stream }: ModelRequest, reply: Reply): void {
  const id = `msg_${randomUUID()}`;
  if (stream) response.writeHead(200, { 'content-type': 'text/event-stream' }).end(toEventStream(id, model, reply));
  else sendJson(response, toMessage(id, model, reply));
}

function sendJson(response: ServerResponse, body: object | undefined): void {
  if (body === undefined) response.writeHead(202).end();
  else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
