/** Ends the check of a call. The message is written for the model that made the call. */
export class Refusal extends Error {}

export function refuse(reason: string): never {
  throw new Refusal(reason);
}

/** Shortens a piece of the call so that it fits in a reason. */
export function quote(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `\`${line.length > 100 ? `${line.slice(0, 100)}…` : line}\``;
}

/** One line that the guard's shell file can put into a JSON string as it is. */
export function forShell(text: string): string {
  return text.replace(/[^ -\uffff]|["\\]/g, ' ');
}
