// A Messages API on loopback whose model plays scripts.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const CUE = /\{\{(\w+)\}\}/g;

/**
 * A script is a list of steps: a call `{ name, input, after? }`, or the text that ends the turn. The model plays the
 * script whose `{{name}}` it saw last, so that goes into a message, a skill's arguments or an agent's prompt.
 * `results` gets `{ isError, text }` for each call of each script.
 */
export async function startModel(scripts) {
  const results = Object.fromEntries(Object.keys(scripts).map((name) => [name, []]));
  const steps = Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, script.entries()]));

  async function reply({ messages, tools }) {
    const blocks = messages
      .filter(({ role }) => role !== 'assistant')
      .flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]));
    for (const { tool_use_id: id, is_error: isError = false, content } of blocks) {
      const [, script, index] = /^toolu_(\w+)_(\d+)$/.exec(id) ?? [];
      if (script) results[script][index] = { isError, text: textOf(content) };
    }
    const script = [...textOf(blocks).matchAll(CUE)].at(-1)?.[1];
    const [index, step = 'Done.'] = (tools?.length && steps[script]?.next().value) || [];
    if (typeof step === 'string') return { type: 'text', text: step };
    await step.after?.();
    return { type: 'tool_use', id: `toolu_${script}_${index}`, name: step.name, input: step.input };
  }

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    if (!body.stream) return response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
    const events = eventsFor(await reply(body), body.model);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { results, url: `http://127.0.0.1:${server.address().port}`, stop };
}

function textOf(content) {
  return Array.isArray(content) ? content.map(({ text = '' }) => text).join('\n') : String(content);
}

function eventsFor(block, model) {
  const isCall = block.type === 'tool_use';
  const usage = { input_tokens: 1, output_tokens: 1 };
  const id = `msg_${crypto.randomUUID()}`;
  const delta = isCall
    ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
    : { type: 'text_delta', text: block.text };
  return [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model, content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(isCall ? { input: {} } : { text: '' }) } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}
