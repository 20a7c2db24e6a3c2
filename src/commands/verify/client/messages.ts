// The part of the Messages API that a scripted conversation needs.

export interface ToolCall {
  name: string;
  input: Record<string, unknown>;
}

export interface ToolResult {
  isError: boolean;
  text: string;
}

export type Reply = { type: 'text'; text: string } | ({ type: 'tool_use'; id: string } & ToolCall);

interface Block {
  type: string;
  text?: string;
  tool_use_id?: string;
  is_error?: boolean;
  content?: Content;
}

type Content = string | Block[];

export interface ModelRequest {
  model: string;
  stream?: boolean;
  system?: Content;
  tools?: { name: string; description?: string }[];
  messages: { content: Content }[];
}

export function textOf(content: Content = ''): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('\n');
}

/** What was said in the conversation, without the calls and their results. */
export function promptOf(request: ModelRequest): string {
  return request.messages.map(({ content }) => textOf(content)).join('\n');
}

export function resultOf(request: ModelRequest, callId: string): ToolResult | undefined {
  const block = request.messages
    .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
    .find(({ tool_use_id }) => tool_use_id === callId);
  return block && { isError: block.is_error === true, text: textOf(block.content) };
}

export function toMessage(id: string, model: string, reply: Reply): Record<string, unknown> {
  return {
    id,
    type: 'message',
    role: 'assistant',
    model,
    content: [reply],
    stop_reason: reply.type === 'text' ? 'end_turn' : 'tool_use',
    usage: { input_tokens: 1, output_tokens: 1 },
  };
}

/** The same message as server-sent events. */
export function toEventStream(id: string, model: string, reply: Reply): string {
  const { stop_reason, ...message } = toMessage(id, model, reply);
  const [empty, delta] =
    reply.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: reply.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) }];
  return [
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block: { ...reply, ...empty } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage: message.usage },
    { type: 'message_stop' },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('');
}
