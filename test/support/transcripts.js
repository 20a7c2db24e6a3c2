// Transcripts in the form that Claude Code writes. The real-client tests show that it still does.
import { randomUUID } from 'node:crypto';

/** The path, from the home, of a transcript of a session in `cwd`. */
export const transcriptPath = (cwd, name = 'session') =>
  `.claude/projects/${cwd.replace(/[^a-zA-Z0-9]/g, '-')}/${name}.jsonl`;

/**
 * The lines that Claude Code 2.1.358 writes for one turn of a skill, with only the fields that matter. A call is a
 * command, or `{ name, input, content, result }`, where `result` replaces the decision.
 */
export function turn(cwd, skill, calls) {
  const common = { cwd, version: '2.1.358', promptId: randomUUID() };
  const records = calls.flatMap((call) => {
    const {
      name = 'Bash',
      input,
      content = '',
      result,
    } = typeof call === 'string' ? { input: { command: call } } : call;
    const id = `toolu_${randomUUID()}`;
    return [
      { type: 'assistant', attributionSkill: skill, message: { content: [{ type: 'tool_use', id, name, input }] } },
      {
        type: 'user',
        message: { content: [{ type: 'tool_result', tool_use_id: id, content }] },
        ...(result ?? { permissionDecision: { decision: 'accept' } }),
      },
    ];
  });
  return [{ type: 'user', message: { content: `/${skill}` } }, ...records]
    .map((record) => `${JSON.stringify({ ...common, uuid: randomUUID(), ...record })}\n`)
    .join('');
}
