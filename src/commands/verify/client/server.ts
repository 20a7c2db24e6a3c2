import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { answerMcp, type McpRequest, toolsAt } from './mcp.ts';
import { type ModelRequest, type Reply, toEventStream, toMessage } from './messages.ts';

export interface Server {
  origin: string;
  close(): void;
}

/** Serves all that a client talks to, on loopback: the stand-in MCP servers, and `model` if there is one. */
export async function serve(model?: (request: ModelRequest) => Reply | Promise<Reply>): Promise<Server> {
  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const [path = ''] = (request.url ?? '').split('?');
    const body = await json(request);
    const tools = toolsAt(path);
    if (tools) return sendJson(response, answerMcp(body as McpRequest, tools));
    if (path === '/v1/messages/count_tokens') return sendJson(response, { input_tokens: 1 });
    if (path !== '/v1/messages' || !model) return void response.writeHead(404).end();
    sendReply(response, body as ModelRequest, await model(body as ModelRequest));
  }

  const server = createServer((request, response) => route(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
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
